"""Any expression on a tiny system, from its definition: sums over the atoms and quadrature over the noise.

Nothing here integrates by parts or uses the Nishimori identity, so it is a second opinion on the calculus.
"""

from hjsym.evaluator.array_arithmetic import Undefined
from hjsym.evaluator.system import System
from hjsym.evaluator.values import enclosure, estimate

__all__ = ["System", "Undefined", "enclosure", "estimate"]
