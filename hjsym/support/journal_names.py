"""The name of a job, by which its journal is known: today's, and the one that release 0.1.0 gave it."""

import dataclasses
import hashlib
import json
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

_TREE = "hjsym.syntax.tree"
# Release 0.1.0 hashed the module, name and fields of every object of a job. This is what they were then.
_IN_FIRST_RELEASE = {
    "_rows": ("hjsym.curves.certified", ""),
    "_draw": ("hjsym.finite.sampling", ""),
    "_tally": ("hjsym.finite.sampling", ""),
    "Job": ("hjsym.finite.sampling", "ensemble points samples seed moments dense norms"),
    "Ensemble": ("hjsym.finite.ensemble", "x y m n pairs"),
    "Problem": ("hjsym.problem", "hamiltonian initial"),
    "Hamiltonian": ("hjsym.hopf.hamiltonian", "dimension terms"),
    "Separable": ("hjsym.hopf.equation", "priors weights"),
    "Weight": ("hjsym.hopf.equation", "square"),
    "Prior": ("hjsym.priors.base", "law label is_spherical"),
    "Law": ("hjsym.priors.law", "pieces"),
    "Joint": ("hjsym.hopf.general.joint", "atoms"),
    "Formula": ("hjsym.hopf.general.declare", "node program bounds is_proved"),
    "Program": ("hjsym.hopf.general.switches", "axes switches body"),
    "Number": (_TREE, "span value"),
    "Name": (_TREE, "span name primes"),
    "Add": (_TREE, "span terms"),
    "Mul": (_TREE, "span factors"),
    "Neg": (_TREE, "span body"),
    "Inverse": (_TREE, "span body"),
    "Norm": (_TREE, "span body"),
    "Pow": (_TREE, "span base exponent"),
    "Call": (_TREE, "span function arguments primes"),
}
_FORMER_CLASS_NAMES = {"FormulaPsi": "Formula", "SwitchedFormula": "Program"}


def name_of(*job: object) -> str:
    """A hash of the job's inputs alone, so it is the same in every process and in every release."""
    return _hash(job, _inputs)


def former_name_of(*job: object) -> str | None:
    """None for a job that release 0.1.0 could not have run."""
    try:
        return _hash(["0.1.0", job], _as_in_first_release)
    except (KeyError, AttributeError):
        return None


def _hash(job: object, spelling: Callable[[Any], object]) -> str:
    return hashlib.sha256(json.dumps(job, default=spelling).encode()).hexdigest()


def _inputs(value: Any) -> object:
    """A problem or a prior as its user would type it. A field at its default is left out, so fields can be added."""
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, np.ndarray):
        return value.tolist()
    if hasattr(value, "__name__"):
        return value.__name__
    if hasattr(value, "record"):
        return value.record()
    if dataclasses.is_dataclass(value) and type(value).__str__ is object.__str__:
        fields = ((field, getattr(value, field.name)) for field in dataclasses.fields(value))
        return {field.name: content for field, content in fields if content is not field.default}
    return str(value)


def _as_in_first_release(value: Any) -> object:
    if hasattr(value, "__name__"):
        name = _former(value)
        return [_IN_FIRST_RELEASE[name][0], name]
    if not dataclasses.is_dataclass(value):
        return _inputs(value)
    names = _IN_FIRST_RELEASE[_former(type(value))][1].split()
    for field in dataclasses.fields(value):
        is_later_option = field.compare and field.name not in names and field.default is not dataclasses.MISSING
        if is_later_option and getattr(value, field.name) != field.default:
            raise KeyError(field.name)
    return [type(value), [getattr(value, name) for name in names]]


def _former(class_or_function: Any) -> str:
    name: str = class_or_function.__name__
    return _FORMER_CLASS_NAMES.get(name, name)
