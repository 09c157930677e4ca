"""Proofs, certified values and property tests for Hamilton–Jacobi equations of inference.

This file lists the public API. Each name loads on first use, so `import hjsym` is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

_HOMES = {
    "Certificate": "certificates",
    "Enclosure": "numeric.enclosure",
    "FiniteSystem": "finite.finite_system",
    "HjsymError": "errors",
    "InputError": "errors",
    "LimitError": "errors",
    "Model": "model",
    "PhaseDiagram": "results.phase",
    "Prior": "priors",
    "Problem": "problem",
    "Solution": "results.solution",
    "Sweep": "results.sweep",
    "Threshold": "results.thresholds",
    "TinySystem": "finite.quadrature",
    "VectorPrior": "priors.vector.vector_prior",
    "Verdict": "claims",
    "check": "claims",
    "check_file": "documents",
    "converge": "finite.convergence",
    "derive": "normal_forms",
    "derive_equations": "calculus.hamilton_jacobi",
    "derive_spherical": "priors.psi.spherical",
    "phase_diagram": "results.phase",
    "prior": "priors.vector.vector_spelling",
    "replay": "certificates",
    "sparse_model": "finite.sparse",
}
_MODULES = ("strategies", "weak")
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from hjsym import strategies as strategies
    from hjsym import weak as weak
    from hjsym.calculus.hamilton_jacobi import derive_equations as derive_equations
    from hjsym.certificates import Certificate as Certificate
    from hjsym.certificates import replay as replay
    from hjsym.claims import Verdict as Verdict
    from hjsym.claims import check as check
    from hjsym.documents import check_file as check_file
    from hjsym.errors import HjsymError as HjsymError
    from hjsym.errors import InputError as InputError
    from hjsym.errors import LimitError as LimitError
    from hjsym.finite.convergence import converge as converge
    from hjsym.finite.finite_system import FiniteSystem as FiniteSystem
    from hjsym.finite.quadrature import TinySystem as TinySystem
    from hjsym.finite.sparse import sparse_model as sparse_model
    from hjsym.model import Model as Model
    from hjsym.normal_forms import derive as derive
    from hjsym.numeric.enclosure import Enclosure as Enclosure
    from hjsym.priors import Prior as Prior
    from hjsym.priors.psi.spherical import derive_spherical as derive_spherical
    from hjsym.priors.vector.vector_prior import VectorPrior as VectorPrior
    from hjsym.priors.vector.vector_spelling import prior as prior
    from hjsym.problem import Problem as Problem
    from hjsym.results.phase import PhaseDiagram as PhaseDiagram
    from hjsym.results.phase import phase_diagram as phase_diagram
    from hjsym.results.solution import Solution as Solution
    from hjsym.results.sweep import Sweep as Sweep
    from hjsym.results.thresholds import Threshold as Threshold
else:

    def __getattr__(name: str) -> Any:
        if name in _MODULES:
            return import_module(f"hjsym.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'hjsym' has no attribute {name!r}")
        return getattr(import_module(f"hjsym.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*_HOMES, *_MODULES, "__version__"]
