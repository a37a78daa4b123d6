"""The settings that each of Katib's suggestion services takes, by algorithm."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from kgen.core.words import listing
from kgen.systems.katib.rules.search import number


class Setting(NamedTuple):
    wanted: str  # for messages
    accepts: Callable[[str], bool]
    required: bool = False


def _number(wanted: str, kind: str, holds: Callable[[float], bool] = lambda _: True) -> Setting:
    return Setting(wanted, lambda text: (value := number(text, kind)) is not None and holds(value))


def _at_least(low: int) -> Setting:
    return _number(f"a whole number of {low} or more", "int", lambda value: value >= low)


def _one_of(*choices: str) -> Setting:
    return Setting(listing(choices, "or"), choices.__contains__)


def _required(setting: Setting) -> Setting:
    return setting._replace(required=True)


_WHOLE, _NUMBER, _TEXT = _number("a whole number", "int"), _number("a number", "double"), Setting("text", bool)
_POSITIVE = _number("a number above 0", "double", lambda value: value > 0)
_SEEDED = {"random_state": _at_least(0)}
_OPTUNA_TPE = _SEEDED | {"n_startup_trials": _at_least(0), "n_ei_candidates": _at_least(0)}
_HYPERBAND_STATE = ("eta", "b_l", "n", "r", "current_s", "current_i", "s_max", "evaluating_trials")

# A service is named as its image is. The first that has an algorithm is the one that Katib's manifests give it.
SERVICES: dict[str, dict[str, dict[str, Setting]]] = {
    "suggestion-hyperopt": {
        "random": _SEEDED,
        "tpe": _SEEDED
        | {
            "gamma": _number("a number between 0 and 1", "double", lambda value: 0 < value < 1),
            "prior_weight": _POSITIVE,
            "n_EI_candidates": _at_least(1),
        },
    },
    "suggestion-goptuna": {
        "random": {"random_state": _WHOLE},
        "tpe": dict.fromkeys(_OPTUNA_TPE, _WHOLE),
        "cmaes": {"random_state": _WHOLE, "sigma": _NUMBER, "restart_strategy": _one_of("none", "ipop", "bipop")},
        "sobol": {},
    },
    "suggestion-optuna": {
        "random": _SEEDED,
        "grid": _SEEDED,
        "tpe": _OPTUNA_TPE,
        "multivariate-tpe": _OPTUNA_TPE,
        "cmaes": _SEEDED
        | {
            "sigma": _number("a number of 0 or more", "double", lambda value: value >= 0),
            "restart_strategy": _one_of("none", "None", "ipop"),
        },
    },
    "suggestion-skopt": {
        "bayesianoptimization": _SEEDED
        | {
            "base_estimator": _one_of("GP", "RF", "ET", "GBRT"),
            "n_initial_points": _at_least(0),
            "acq_func": _one_of("gp_hedge", "LCB", "EI", "PI", "EIps", "PIps"),
            "acq_optimizer": _one_of("auto", "sampling", "lbfgs"),
        }
    },
    "suggestion-hyperband": {
        "hyperband": dict.fromkeys(_HYPERBAND_STATE, _NUMBER)
        | {"r_l": _required(_POSITIVE), "resource_name": _required(_TEXT)}
    },
    "suggestion-pbt": {
        "pbt": {
            "suggestion_trial_dir": _required(_TEXT),
            "n_population": _required(_at_least(5)),
            "truncation_threshold": _required(_number("a number from 0 to 1", "double", lambda value: 0 <= value <= 1)),
            # The service compares this setting's text with a number, which raises an exception.
            "resample_probability": Setting("absent, as Katib's pbt service fails on any value of it", lambda _: False),
        }
    },
    "earlystopping-medianstop": {"medianstop": {"min_trials_required": _at_least(1), "start_step": _at_least(1)}},
}
IGNORING = ("suggestion-goptuna", "suggestion-hyperband", "suggestion-pbt")  # the others refuse an unknown setting
EXCLUSIVE = tuple(name for name in SERVICES if name not in IGNORING[1:])  # these refuse an algorithm of another name
