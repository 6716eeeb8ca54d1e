"""The source of a kernel that loops over points, in the layout that `halfmax.kernel.contract` describes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import sympy as sp

from halfmax.derive.printer import Assignment, Printer, indent


def local(name: str) -> sp.Symbol:
    """A symbol that no formula can name, since a formula's symbols are real."""
    return sp.Symbol(name, finite=True)


def row(quantity: int) -> str:
    """Where a quantity of point i is."""
    return {0: "i", 1: "n + i"}.get(quantity, f"{quantity}*n + i")


@dataclass(frozen=True)
class Loop:
    """What a kernel reads and what it gives. Expressions are prepared for the printer."""

    # The text that reads each symbol from the kernel's arguments.
    constants: Mapping[sp.Symbol, str]
    per_point: Mapping[sp.Symbol, str]
    written: Mapping[str, sp.Expr] = field(default_factory=dict)  # at each point, by the text of its place
    summed: Mapping[int, sp.Expr] = field(default_factory=dict)  # over the points, by its row of `sums`
    summand: str = "{}"  # the text around every summed term
    named: Sequence[Assignment] = ()  # values that the expressions use by name
    added: Collection[int] = ()  # the rows of `sums` that are added to, and not written
    around: tuple[Sequence[str], ...] = (), (), ()  # lines before the loop, at the start of each turn, and after it


def _in_order(assignments: Sequence[Assignment]) -> list[Assignment]:
    """Each after those that it uses, and otherwise as given."""
    values = dict(assignments)
    ordered: dict[sp.Symbol, sp.Expr] = {}

    def add(name: sp.Symbol) -> None:
        if name not in ordered:
            for used in sorted(values[name].free_symbols & values.keys(), key=str):
                add(used)
            ordered[name] = values[name]

    for name in values:
        add(name)
    return list(ordered.items())


def kernel(printer: Printer, header: str, summary: str, loop: Loop) -> str:
    """Whatever is the same at every point is lifted out of the loop."""
    named = dict(loop.named)
    common, results = printer.common([*named.values(), *loop.written.values(), *loop.summed.values()])
    assignments, results = _in_order([*common, *zip(named, results, strict=False)]), results[len(named) :]
    used = sp.Tuple(*results, *(value for _, value in assignments)).free_symbols
    varying = set(loop.per_point)
    for name, value in assignments:
        varying |= {name} if value.free_symbols & varying else set()

    def reads(sources: Mapping[sp.Symbol, str]) -> list[str]:
        return [f"{printer.doprint(name)} = {source}" for name, source in sources.items() if name in used]

    before = reads(loop.constants) + printer.lines(a for a in assignments if a[0] not in varying)
    inside = [*loop.around[1], *reads(loop.per_point), *printer.lines(a for a in assignments if a[0] in varying)]
    inside += [f"{target} = {printer.doprint(value)}" for target, value in zip(loop.written, results, strict=False)]
    before, after = [*before, *loop.around[0]], list(loop.around[2])
    for k, value in zip(loop.summed, results[len(loop.written) :], strict=True):
        term = loop.summand.format(printer.doprint(value))
        if k in loop.added:
            inside += [f"sums[{k}] += {term}"] * (value != 0)
            continue
        # A local stays in a register, where a row of `sums` would be stored and loaded at every point.
        before += [f"sum_{k} = 0.0"] * (value != 0)
        inside += [f"sum_{k} += {term}"] * (value != 0)
        after.append(f"sums[{k}] = sum_{k}" if value != 0 else f"sums[{k}] = 0.0")
    body = [f'"""{summary}"""', *before, *(["for i in range(n):", *indent(inside)] if inside else []), *after]
    return "\n".join([f"def {header} -> None:", *indent(body)])
