"""Predict how listeners adapt to accented speech, from the recordings alone."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from accentadapt.version import __version__ as __version__

if TYPE_CHECKING:
    from accentadapt.analysis.runner import Runner as Runner
    from accentadapt.cues.adaptor import IdealAdaptor as IdealAdaptor
    from accentadapt.cues.exemplar import ExemplarListener as ExemplarListener
    from accentadapt.cues.observer import FixedListener as FixedListener
    from accentadapt.cues.observer import IdealObserver as IdealObserver
    from accentadapt.cues.talkers import TalkerHierarchy as TalkerHierarchy
    from accentadapt.errors import AccentAdaptError as AccentAdaptError
    from accentadapt.errors import ConvergenceError as ConvergenceError
    from accentadapt.errors import InputError as InputError
    from accentadapt.files.frames import load as load
    from accentadapt.listener import Listener as Listener
    from accentadapt.papers import reproduce as reproduce
    from accentadapt.preparing import align as align
    from accentadapt.preparing import count_errors as count_errors
    from accentadapt.preparing import measure as measure
    from accentadapt.result import Result as Result
    from accentadapt.segments.listeners import BaselineListener as BaselineListener
    from accentadapt.segments.listeners import HierarchicalListener as HierarchicalListener
    from accentadapt.stats.mixed.likelihood_ratio import anova as anova
    from accentadapt.stats.mixed.model import MixedModel as MixedModel
    from accentadapt.stats.mixed.model import glmer as glmer
    from accentadapt.stats.mixed.model import lmer as lmer
    from accentadapt.stats.smoothing import linearity as linearity
    from accentadapt.study import Study as Study
    from accentadapt.trials import Trials as Trials

# Names load on first use, so that `--help` does not wait for NumPy and pandas.
_HOMES = {
    "AccentAdaptError": "errors",
    "BaselineListener": "segments.listeners",
    "ConvergenceError": "errors",
    "ExemplarListener": "cues.exemplar",
    "FixedListener": "cues.observer",
    "HierarchicalListener": "segments.listeners",
    "IdealAdaptor": "cues.adaptor",
    "IdealObserver": "cues.observer",
    "InputError": "errors",
    "Listener": "listener",
    "MixedModel": "stats.mixed.model",
    "Result": "result",
    "Runner": "analysis.runner",
    "Study": "study",
    "TalkerHierarchy": "cues.talkers",
    "Trials": "trials",
    "align": "preparing",
    "anova": "stats.mixed.likelihood_ratio",
    "count_errors": "preparing",
    "glmer": "stats.mixed.model",
    "linearity": "stats.smoothing",
    "lmer": "stats.mixed.model",
    "load": "files.frames",
    "measure": "preparing",
    "reproduce": "papers",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'accentadapt' has no attribute {name!r}")
    return getattr(import_module(f"accentadapt.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
