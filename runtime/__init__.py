"""Global fits and profile likelihoods for dose-response, assay and PK/PD curves."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from halfmax import stored

if TYPE_CHECKING:
    from halfmax import plots as plots
    from halfmax.analyses.comparison import compare as compare
    from halfmax.analyses.groups import fit_groups as fit_groups
    from halfmax.analyses.joint_study import simulate_joint as simulate_joint
    from halfmax.analyses.population import fit_population as fit_population
    from halfmax.analyses.potency import relative_potency as relative_potency
    from halfmax.analyses.study import simulate as simulate
    from halfmax.analyses.two_stage import compare_strategies as compare_strategies
    from halfmax.analyses.two_stage import fit_two_stage as fit_two_stage
    from halfmax.errors import InputError as InputError
    from halfmax.inference.model import Model as Model
    from halfmax.inference.model import models as models
    from halfmax.inference.profile import Profile as Profile
    from halfmax.joint.model import JointModel as JointModel
    from halfmax.joint.model import joint_models as joint_models
    from halfmax.plates.analysis import assay as assay
    from halfmax.plates.raw.normalise import read_plates as read_plates
    from halfmax.report.results import write_report as write_report
    from halfmax.results.fit import Fit as Fit
    from halfmax.results.fitting import fit as fit
    from halfmax.results.interval import Interval as Interval
    from halfmax.results.joint_fit import JointFit as JointFit
    from halfmax.results.joint_fit import fit_joint as fit_joint
    from halfmax.results.population_fit import PopulationFit as PopulationFit
    from halfmax.screen.parts import fit_parts as fit_parts
    from halfmax.screen.runs import repeated_runs as repeated_runs
    from halfmax.screen.shift import fold_shift as fold_shift
    from halfmax.tables import fit_table as fit_table

stored.keep_old_names()

# Each name is imported on first use, so that the command line starts at once.
_HOMES = {
    "Fit": "results.fit",
    "InputError": "errors",
    "Interval": "results.interval",
    "JointFit": "results.joint_fit",
    "JointModel": "joint.model",
    "Model": "inference.model",
    "PopulationFit": "results.population_fit",
    "Profile": "inference.profile",
    "assay": "plates.analysis",
    "compare": "analyses.comparison",
    "compare_strategies": "analyses.two_stage",
    "fit": "results.fitting",
    "fit_groups": "analyses.groups",
    "fit_joint": "results.joint_fit",
    "fit_parts": "screen.parts",
    "fit_population": "analyses.population",
    "fit_table": "tables",
    "fit_two_stage": "analyses.two_stage",
    "fold_shift": "screen.shift",
    "joint_models": "joint.model",
    "models": "inference.model",
    "read_plates": "plates.raw.normalise",
    "relative_potency": "analyses.potency",
    "repeated_runs": "screen.runs",
    "simulate": "analyses.study",
    "simulate_joint": "analyses.joint_study",
    "write_report": "report.results",
}
__all__ = list(_HOMES)
__all__ += ["plots"]


def __getattr__(name: str) -> Any:
    if name == "plots":
        return import_module("halfmax.plots")
    if name not in _HOMES:
        raise AttributeError(f"module 'halfmax' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"halfmax.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
