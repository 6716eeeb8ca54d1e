"""Global fits and profile likelihoods for dose-response, assay and PK/PD curves."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from halfmax import plots as plots
    from halfmax.assess.comparison import compare as compare
    from halfmax.assess.study import simulate as simulate
    from halfmax.errors import InputError as InputError
    from halfmax.inference.fit import Fit as Fit
    from halfmax.inference.fitting import fit as fit
    from halfmax.inference.interval import Interval as Interval
    from halfmax.inference.model import Model as Model
    from halfmax.inference.model import models as models
    from halfmax.inference.profile import Profile as Profile
    from halfmax.joint.fit import JointFit as JointFit
    from halfmax.joint.fit import fit_joint as fit_joint
    from halfmax.joint.groups import fit_groups as fit_groups
    from halfmax.joint.groups import relative_potency as relative_potency
    from halfmax.joint.model import JointModel as JointModel
    from halfmax.joint.model import joint_models as joint_models
    from halfmax.joint.study import simulate_joint as simulate_joint
    from halfmax.joint.two_stage import compare_strategies as compare_strategies
    from halfmax.joint.two_stage import fit_two_stage as fit_two_stage
    from halfmax.plates.analysis import assay as assay
    from halfmax.screen.parts import fit_parts as fit_parts
    from halfmax.screen.pipeline import fit_table as fit_table

# Each name is imported on first use, so that the command line starts at once.
_HOMES = {
    "Fit": "inference.fit",
    "InputError": "errors",
    "Interval": "inference.interval",
    "JointFit": "joint.fit",
    "JointModel": "joint.model",
    "Model": "inference.model",
    "Profile": "inference.profile",
    "assay": "plates.analysis",
    "compare": "assess.comparison",
    "compare_strategies": "joint.two_stage",
    "fit": "inference.fitting",
    "fit_groups": "joint.groups",
    "fit_joint": "joint.fit",
    "fit_parts": "screen.parts",
    "fit_table": "screen.pipeline",
    "fit_two_stage": "joint.two_stage",
    "joint_models": "joint.model",
    "models": "inference.model",
    "relative_potency": "joint.groups",
    "simulate": "assess.study",
    "simulate_joint": "joint.study",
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
