"""A pickle names the module of each class in it. Those that have moved since a release are still found there."""

import sys
from functools import partial
from importlib import import_module
from types import ModuleType

# Where each module's stored classes and functions are now. Nothing else may take an old module's name.
_MOVED = {
    "assess.comparison": "analyses.comparison",
    "assess.study": "analyses.study",
    "inference.diagnostics": "assess.diagnostics",
    "inference.fit": "results.fit",
    "inference.interval": "results.interval",
    "joint.fit": "results.joint_fit",
    "joint.groups": "analyses.groups",
    "joint.interval": "results.interval",
    "joint.result": "results.answer",
    "joint.two_stage": "analyses.two_stage",
}
_RENAMED = {"JointInterval": "Interval"}
_MOVED_ALONE = {"Potency": "analyses.judged"}


def _find(home: str, name: str) -> object:
    if name.startswith("__"):  # tools that look through every module must not import them all
        raise AttributeError(name)
    return getattr(import_module(f"halfmax.{_MOVED_ALONE.get(name, home)}"), _RENAMED.get(name, name))


def keep_old_names() -> None:
    for old, home in _MOVED.items():
        module = sys.modules[f"halfmax.{old}"] = ModuleType(f"halfmax.{old}")
        vars(module)["__getattr__"] = partial(_find, home)
