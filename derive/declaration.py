"""Everything that a person states about a model. The rest is derived."""

from dataclasses import dataclass, field

from halfmax.kernel.contract import Transition


@dataclass(frozen=True)
class Approach:
    """A parameter running to an edge, and whatever the series cannot find out about that limit."""

    parameter: str
    edge: float
    name: str = ""
    # Other parameters that move with it, each as a formula. There a parameter's own name is what stays finite.
    along: dict[str, str] = field(default_factory=dict)
    # The limiting columns, as many as there are linear parameters.
    columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class Declaration:
    name: str
    formula: str
    description: str = ""
    # What each parameter means, in the order in which results list them. By default, the formula's order.
    meanings: dict[str, str] = field(default_factory=dict)
    inputs: tuple[str, ...] = ("x",)
    positive: tuple[str, ...] = ()
    fractions: tuple[str, ...] = ()
    # Parameters, or expressions of them, from smallest to largest.
    ordered: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    # The heading under which it is listed. The catalogue sets it.
    field_of_use: str = ""
    # Whether the input is a dose, and so never negative. A formula that takes its logarithm or a power implies it.
    dose: bool = False
    # Whether its field draws it on a linear axis, as for an enzyme's rate or a time course.
    linear_axis: bool = False
    # The dose at which a fraction `p` of the effect is reached.
    potency: str | None = None
    # Expressions that the data can pin down while their parts run off.
    combinations: tuple[str, ...] = ()
    # A hint for the search. A sigmoid in log dose is found without it.
    transition: Transition | None = None
    # For a model whose location is its EC50: a built-in with the same curves whose location is where they bend.
    twin: str = ""
    # Limits that need help, or a better name. Where several apply, the first names the result. mpmath checks each.
    limits: tuple[Approach, ...] = ()
    # Whether the formula gives log10 of the response.
    log_response: bool = False
    # Parameters that are held at the mean response of the "lowest" or "highest" dose.
    held_at: dict[str, str] = field(default_factory=dict)
    # The degree of a spline through the mean responses, which `formula` then only describes.
    interpolation: int | None = None
    # False searches over the linear parameters too, instead of projecting them out. Tests compare the two.
    project: bool = True
    # For one branch of a model with equivalent solutions: the pairs (smaller, larger) that keep it there.
    branch: tuple[tuple[str, str], ...] = ()
    # By state: its derivative by the first input, and its value at 0 unless that is 0. The formula may use the states.
    states: dict[str, str] = field(default_factory=dict)
    initial: dict[str, str] = field(default_factory=dict)
    # For a joint model: that its last input stands for the doses' amount, and by state, what becomes of a dose.
    dosed: bool = False
    lag: dict[str, str] = field(default_factory=dict)
    bioavailability: dict[str, str] = field(default_factory=dict)
