"""Proofs, certified values and property tests for Hamilton–Jacobi equations of inference.

This file lists the public API. Each name loads on first use, so `import hjsym` is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

_HOMES = {
    "Certificate": "certificates",
    "Enclosure": "enclosure",
    "FiniteSystem": "finite.system",
    "HjsymError": "errors",
    "InputError": "errors",
    "LimitError": "errors",
    "Model": "model",
    "PhaseDiagram": "curves",
    "Prior": "priors",
    "Problem": "problem",
    "Solution": "hopf.solution",
    "Sweep": "curves",
    "Threshold": "curves",
    "TinySystem": "finite.quadrature",
    "Verdict": "claims",
    "check": "claims",
    "check_file": "documents",
    "converge": "finite.convergence",
    "derive": "normal_forms",
    "derive_equations": "calculus.equation",
    "derive_spherical": "priors.spherical",
    "phase_diagram": "curves",
    "prior": "priors",
    "replay": "certificates",
    "sparse_model": "finite.sparse",
}
_MODULES = ("strategies", "weak")
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from hjsym import strategies as strategies
    from hjsym import weak as weak
    from hjsym.calculus.equation import derive_equations as derive_equations
    from hjsym.certificates import Certificate as Certificate
    from hjsym.certificates import replay as replay
    from hjsym.claims import Verdict as Verdict
    from hjsym.claims import check as check
    from hjsym.curves import PhaseDiagram as PhaseDiagram
    from hjsym.curves import Sweep as Sweep
    from hjsym.curves import Threshold as Threshold
    from hjsym.curves import phase_diagram as phase_diagram
    from hjsym.documents import check_file as check_file
    from hjsym.enclosure import Enclosure as Enclosure
    from hjsym.errors import HjsymError as HjsymError
    from hjsym.errors import InputError as InputError
    from hjsym.errors import LimitError as LimitError
    from hjsym.finite.convergence import converge as converge
    from hjsym.finite.quadrature import TinySystem as TinySystem
    from hjsym.finite.sparse import sparse_model as sparse_model
    from hjsym.finite.system import FiniteSystem as FiniteSystem
    from hjsym.hopf.solution import Solution as Solution
    from hjsym.model import Model as Model
    from hjsym.normal_forms import derive as derive
    from hjsym.priors import Prior as Prior
    from hjsym.priors import prior as prior
    from hjsym.priors.spherical import derive_spherical as derive_spherical
    from hjsym.problem import Problem as Problem
else:

    def __getattr__(name: str) -> Any:
        if name in _MODULES:
            return import_module(f"hjsym.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'hjsym' has no attribute {name!r}")
        return getattr(import_module(f"hjsym.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*_HOMES, *_MODULES, "__version__"]
