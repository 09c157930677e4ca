"""The prover finds the steps of a proof and hands them to the checker. Nothing here is trusted."""

from hjsym.calculus.limits import Outside
from hjsym.calculus.prover.inequalities import Goal
from hjsym.calculus.prover.prover import Proof, Prover

__all__ = ["Goal", "Outside", "Proof", "Prover"]
