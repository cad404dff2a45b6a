"""Opens format 1, in which a model was a pickle of its classes, as the plain state of format 2.

This module is frozen. Where a class has left its old path, a stand-in is put there. A class that
has stayed only receives the old attributes, which are read from it in the same way. The three
model classes must never return to their old paths, since their stand-ins start the conversion.
"""

import sys
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np
from scipy import stats

_CLASSES = {
    "algorithms.lazy": {"Lazy": "deferred"},
    "algorithms.multilabel.calibration": {"Calibration": "calibration"},
    "algorithms.multilabel.canonical": {"Canonical": "canonical", "Shrinkage": "shrinkage"},
    "algorithms.multilabel.design": {"Scaling": "scaling"},
    "algorithms.multilabel.forest": {"Forest": "forest", "Tree": "tree"},
    "algorithms.multilabel.inference": {"Inference": "inference"},
    "algorithms.multilabel.kernel": {"KernelScorer": "kernel scorer"},
    "algorithms.multilabel.reductions": {
        "Relevance": "relevance", "Chains": "chains", "Powerset": "powerset",
        "_Sure": "constant", "_Link": "link",
    },
    "algorithms.multilabel.regression": {"Regression": "regression"},
    "algorithms.multilabel.rule": {"ThresholdRule": "rule"},
    "algorithms.multilabel.scorers": {"LinearScorer": "linear scorer"},
    "algorithms.multilabel.settings": {"Settings": "settings"},
    "algorithms.multilabel.shrunk": {"Directions": "directions"},
    "algorithms.discriminant.ensemble": {"Ensemble": "ensemble"},
    "algorithms.discriminant.fitted": {"Discriminant": "discriminant"},
    "algorithms.discriminant.gaussians": {"Gaussians": "gaussians"},
    "algorithms.discriminant.summary": {"Description": "description"},
    "modelling.features": {"FeatureCoder": "features", "Column": "column"},
    "modelling.multilabel.stock": {"StockClassifier": "stock classifier"},
    "modelling.multilabel.shrinkage_model": {"CanonicalShrinkageModel": "regression model"},
    "modelling.multilabel.wrapper": {"WrapperModel": "baseline model", "_Scorer": "scorer"},
    "modelling.discriminant.gda": {"GDAModel": "gaussian model"},
}  # fmt: skip
_KINDS = {name: kind for classes in _CLASSES.values() for name, kind in classes.items()}


def register(load: Callable[[str, dict[str, Any]], Any]) -> None:
    """Put the stand-ins in place. `load` makes a model from a kind and a state of format 2."""

    def become_model(self: Any, old: dict[str, Any]) -> None:
        state = {name: _plain(value) for name, value in old.items() if name != "keeps_rows"}
        state["targets"] = state.pop("domain").class_vars
        state["source"] = state.pop("original_domain").attributes
        model = load(_KINDS[type(self).__name__], state)
        self.__class__, self.__dict__ = type(model), vars(model)

    for path, classes in _CLASSES.items():
        path = f"orangecontrib.discern.{path}"
        try:
            module = import_module(path)
        except ModuleNotFoundError:
            module = sys.modules[path] = ModuleType(path)
        for name, kind in classes.items():
            members = {"__setstate__": become_model} if kind.endswith("model") else {}
            vars(module).setdefault(name, _Column if kind == "column" else type(name, (), members))


class _Column:
    def __new__(cls, name: str, variable: Any, levels: Any) -> Any:
        return {"@": "column", "name": name, "variable": variable, "levels": levels}


def _plain(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_plain, value))
    name, module = type(value).__name__, type(value).__module__
    if name not in _KINDS or not module.startswith("orangecontrib.discern"):
        return value
    parts: dict[str, Any] = {"@": _KINDS[name]} | {
        key: _plain(part) for key, part in vars(value).items()
    }
    if parts["@"] == "deferred":
        return {"@": "deferred", "value": parts["_value"]}
    return parts["fitted"] if parts["@"] == "scorer" else _upgraded(parts)


def _upgraded(parts: dict[str, Any]) -> dict[str, Any]:
    match parts["@"]:
        case "chains":
            chains = parts.pop("members")
            parts["orders"] = [np.asarray(chain.order_) for chain in chains]
            parts["links"] = [[_plain(e.classifier_) for e in c.estimators_] for c in chains]
        case "shrinkage":
            amount = parts.pop("amount")
            parts["note"] = "" if amount == 1 else f" at {amount:.0%} strength"
        case "rule":
            parts["joint"] = parts["description"] == "the most probable label set"
        case "discriminant":
            centre, spread = parts.pop("typical_range")
            parts["tail"] = {"@": "tail", "centre": centre, "spread": spread}
            parts["tail"] |= {"freedom": np.inf, "held_out": np.zeros(0)}
        case "description":
            parts["validations"] = parts.pop("trials")
        case "inference":
            t_values = parts["coefficients"] / parts["standard_errors"]
            parts["p_values"] = _p_values(t_values, parts.pop("df"), np.outer(*parts.pop("skews")))
            parts.pop("q_values", None)
    return parts


def _p_values(t_values: Any, df: Any, skewness: Any) -> Any:
    tails = stats.t.sf(np.abs(t_values), df)
    lopsided = (np.abs(skewness) > 0.2) & (t_values * skewness > 0)
    long_tails = stats.pearson3.sf(np.abs(t_values[lopsided]), np.abs(skewness[lopsided]))
    tails[lopsided] = np.maximum(tails[lopsided], long_tails)
    return 2 * tails
