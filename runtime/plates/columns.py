"""The columns of a table of wells: which has what role, and whether those with none can be done without."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from halfmax.errors import InputError
from halfmax.files import Table, parse_numbers
from halfmax.files.accounting import DILUTION, Leftovers, is_bookkeeping, is_remark
from halfmax.files.exclusions import excluded_rows, find_exclusions
from halfmax.files.names import DOSE, words
from halfmax.files.table import listed
from halfmax.files.units import unit_columns, unit_owners
from halfmax.lazy import cached_property

COLUMNS = {
    "plate": ("plate id", "plate name", "barcode"),
    "well": ("well id", "wells", "position", "well position"),
    "sample": ("sample id", "sample name", "name", "id", "label", "content"),
    "role": ("type", "sample type", "well type"),
    "nominal": ("concentration", "conc", "nominal concentration", "standard concentration", "dose"),
    "dilution": ("dilution factor", "dil"),
}
STANDARD = "standards?|stds?|calibrators?|cal"
ROLES = {
    "standard": STANDARD,
    "blank": "blanks?|blk|background",
    "control": "controls?|ctrl|qc",
    "unknown": "unknowns?|unk|samples?|spl|test",
    "empty": "empty|unused|-",
}
_NUMBERED = "(?:id|no|nr|num|number|name|code|label|barcode)?"
_FURTHER_NAMES = {
    "plate": re.compile(f"(?:assay|elisa|micro)?(?:plate|run){_NUMBERED}"),
    "sample": re.compile(f"(?:samples?|samp|specimens?|subject|patient|donor|animal){_NUMBERED}"),
}
_A_ROLE = re.compile(f"(?i){'|'.join(ROLES.values())}")
A_DILUTION = re.compile(r"(?i)1\s*[:/]\s*\d+|\d+\s*[x×]|neat")
_MOST_DILUTIONS = 24  # distinct ones. More are results, such as a concentration times its dilution.


class Chosen(NamedTuple):
    """What the user said of the columns. See `halfmax.assay`."""

    roles: Mapping[str, Sequence[str]]
    exclude: Sequence[str] = ()
    taken: Collection[str] = ()  # those of the readings


class Cells:
    """The columns that describe wells, as text, with a way to say where a cell is."""

    def __init__(self, table: Table, chosen: Chosen) -> None:
        self.table = table
        named = {role: [table.column(role, name) for name in names] for role, names in chosen.roles.items()}
        taken = {*chosen.taken, *(column for own in named.values() for column in own)}
        self.columns = {}
        for role in COLUMNS:
            self.columns[role] = named.get(role) or found_columns(table, role, taken)
            taken.update(self.columns[role])
        free = [column for column in table.columns if column not in taken]
        self.exclusions = find_exclusions(table, free, chosen.exclude)
        owners = {"nominal": next(iter(self.columns["nominal"]), ""), "signal": next(iter(chosen.taken), "")}
        self.unit = unit_owners(table, unit_columns(table, free), owners).get("nominal")
        self.used = {*taken, self.unit, *(exclusion.column for exclusion in self.exclusions)}

    def __getitem__(self, role: str) -> pl.Series:
        """Several columns make one name."""
        texts = [self.table.text(column).replace("NaN", None) for column in self.columns[role]]
        if not texts:
            return pl.repeat(None, self.table.frame.height, dtype=pl.String, eager=True)
        joined = pl.select(pl.concat_str(list(map(pl.lit, texts)), separator=" / ", ignore_nulls=True))
        return joined.to_series().replace("", None)

    @cached_property
    def excluded(self) -> pl.Series:
        return pl.Series(excluded_rows(self.table, self.exclusions))

    def place(self, index: int) -> str:
        well = self["well"][index]
        return f"{self.table.name}, " + (f"well {well}" if well else f"row {self.table.rows[index]}")

    def refuse(self, wrong: pl.Series | np.ndarray, texts: pl.Series, problem: str) -> None:
        for index in pl.Series(wrong).arg_true()[:1]:
            raise InputError(f"{self.place(index)}: {(texts[index] or '')[:60]!r} {problem}")

    def numbers(self, texts: pl.Series, problem: str, **how: bool) -> tuple[pl.Series, pl.Series | None]:
        parsed = parse_numbers(texts, self.table.notation, place=self.place, **how)
        wrong = np.isinf(parsed.values) | (parsed.values < 0)
        wrong[parsed.unreadable] = True
        self.refuse(wrong, texts, problem)
        return pl.Series(parsed.values, nan_to_null=True), parsed.units

    def account(self, wells: pl.DataFrame) -> list[str]:
        """Notes on the columns with no role, given what each row holds. Raises for one that may well have a role."""
        table, leftovers = self.table, Leftovers(self.table, self.used, dates_matter=True)
        for column in leftovers.tracked:
            if role := self._may_hold(column, wells):
                remedy = f"work it into {self.columns[role][0]!r}" if self.columns[role] else f"name it with `{role}`"
                raise InputError(
                    f"{table.name}: The column {column!r} may hold each well's {role}. If so, {remedy}. "
                    "If not, dismiss it with `ignore`."
                )
        counted = ~wells["masked"] & (wells["role"] != "empty")
        leftovers.add(table, counted.to_numpy())
        row = pl.int_range(pl.len())
        name = pl.when(pl.col("role").is_in(["unknown", "control"])).then(pl.coalesce("sample", row.cast(pl.String)))
        numbered = (
            wells.filter(counted)
            .with_columns(row=row, name=name)
            .select(
                replicates=pl.min("row").over("plate", "name", "role", "nominal", "dilution"),
                plate=pl.min("row").over("plate"),
            )
        )
        replicates, plate = (column.to_numpy() for column in numbered)
        apart = "Name it with `plate`, `sample` or `dilution`, beside any column that has that role already"
        return leftovers.settle(replicates, None, marks_within=plate, what="replicates", apart=apart)

    def _may_hold(self, column: str, wells: pl.DataFrame) -> str | None:
        table, cells = self.table, self.table.sample(column)
        if _looks_like_dilutions(
            table.headers[column], set(cells), set(table.text(column).filter(wells["role"] == "standard"))
        ):
            return "dilution"
        if self.columns["sample"] or table.holds_numbers(column) or is_remark(table.headers[column]):
            return None
        names = wells.select("plate", name=table.text(column)).filter(
            ~pl.col("name").str.contains(f"(?i)^(?:{STANDARD})")
        )
        return "sample" if names.n_unique() > names["plate"].n_unique() and not is_bookkeeping(table, column) else None


def _looks_like_dilutions(header: str, cells: set[str], of_standards: set[str | None]) -> bool:
    """By name, or as ratios, or as round numbers where the standards have 1 or nothing."""
    factors = cells - {"1"}
    if not factors or any(map(DILUTION.fullmatch, words(header))) or all(map(A_DILUTION.fullmatch, factors)):
        return bool(factors) and len(cells) <= _MOST_DILUTIONS
    if not (of_standards <= {"1", None} and all(re.fullmatch(r"[1-9][0-9]{0,5}", factor) for factor in factors)):
        return False
    numbers = sorted(map(int, factors))
    counts = numbers == list(range(2, len(numbers) + 2)) and "1" not in of_standards  # as groups and days do
    return not counts and all(30**20 % number == 0 for number in numbers)


def found_columns(table: Table, role: str, taken: Collection[str]) -> list[str]:
    """By its usual names, else by any name or cells that leave no doubt."""
    free = [column for column in table.columns if column not in taken]
    usual = ([column for column in table.matching(names) if column in free] for names in ([role], COLUMNS[role]))
    found = next(filter(None, usual), None) or [column for column in free if _is_plainly(table, column, role)]
    if len(found) > 1:
        raise table.error(f"Each of {listed(found)} could be the {role}. Choose with `{role}`, or rename them.")
    return found


def _is_plainly(table: Table, column: str, role: str) -> bool:
    if role == "dilution":
        header = words(table.headers[column])
        return any(map(DILUTION.fullmatch, header)) and set(header).isdisjoint({*DOSE, "corrected", "adjusted"} - {"x"})
    if role == "role":
        cells = set(table.sample(column))
        return len(cells) > 1 and all(map(_A_ROLE.fullmatch, cells))
    return role in _FURTHER_NAMES and bool(_FURTHER_NAMES[role].fullmatch(table.spelling(column)))
