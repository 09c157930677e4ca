"""Public code runs under numpy's default treatment of float errors, whatever its caller has set with `seterr`.

Weights such as exp(−800) underflow to 0 by design, and a caller who traps that in their own code must not trap it here.
"""

import sys
from collections.abc import Callable
from functools import cached_property, wraps
from types import FunctionType
from typing import Any, TypeVar, cast

Public = TypeVar("Public", bound=Callable[..., Any])

_DEFAULTS = {"divide": "warn", "over": "warn", "under": "ignore", "invalid": "warn"}
_SPECIAL = ("__init__", "__call__", "__str__", "__repr__", "_repr_html_", "_repr_latex_", "_repr_png_")


def default_errstate(public: Public) -> Public:
    """Decorate a function, or a class for each of its own public methods and properties."""
    if isinstance(public, type):
        for name, member in list(vars(public).items()):
            if not name.startswith("_") or name in _SPECIAL:
                _guard_member(public, name, member)
        return cast(Public, public)

    @wraps(public)
    def guarded(*arguments: Any, **keywords: Any) -> Any:
        numpy = sys.modules.get("numpy")  # if it is not loaded, nobody has changed its state
        if not hasattr(numpy, "errstate"):
            return public(*arguments, **keywords)
        with sys.modules["numpy"].errstate(**_DEFAULTS):
            return public(*arguments, **keywords)

    return cast(Public, guarded)


def _guard_member(owner: type, name: str, member: object) -> None:
    if isinstance(member, FunctionType):
        setattr(owner, name, default_errstate(member))
    elif isinstance(member, classmethod):
        setattr(owner, name, classmethod(default_errstate(member.__func__)))
    elif isinstance(member, property) and member.fget:
        setattr(owner, name, member.getter(default_errstate(member.fget)))
    elif isinstance(member, cached_property):
        member.func = default_errstate(member.func)
