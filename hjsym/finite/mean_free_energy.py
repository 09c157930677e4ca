"""The mean free energy at one size, as users get it, print it and store it."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

from hjsym.finite.averages import Estimate
from hjsym.numeric.exact import spell
from hjsym.problem import Problem
from hjsym.support.float_errors import default_errstate
from hjsym.support.layout import Layout
from hjsym.support.records import Displayed, header

if TYPE_CHECKING:
    from hjsym.results.solution import Solution


@default_errstate
@dataclass(frozen=True)
class FreeEnergy(Displayed):
    """F̄_n(t, h) is `free_energy`, up to `stderr`. `moments` is empty unless it was asked for."""

    priors: tuple[str, ...]
    m: int
    n: int
    t: Fraction
    h: tuple[Fraction, ...]
    samples: int
    seed: int
    free_energy: float
    stderr: float
    moments: dict[str, Estimate]
    model: str = "nonsymmetric"

    @cached_property
    def solution(self) -> "Solution":
        """The Hopf solution at α = m/n, with its radius and gradient. It is computed when first read."""
        if self.model == "symmetric":
            return Problem.of(self.priors, model=self.model).solve(self.t, self.h)
        return Problem.of(self.priors, alpha=Fraction(self.m, self.n)).solve(self.t, self.h)

    @property
    def limit(self) -> float:
        """f(t, h)."""
        return float(self.solution.f)

    def record(self) -> dict[str, Any]:
        """Everything, ready for JSON."""
        inputs = {"model": self.model, "priors": list(self.priors), "m": self.m, "n": self.n, "t": spell(self.t)}
        inputs |= {"h": list(map(spell, self.h)), "samples": self.samples, "seed": self.seed}
        values = {"free_energy": self.free_energy, "stderr": self.stderr, "limit": self.limit}
        values["limit_radius"] = float(self.solution.radius)
        moments = {name: estimate._asdict() for name, estimate in self.moments.items()}
        return header("finite") | inputs | values | ({"moments": moments} if moments else {})

    def layout(self) -> Layout:
        limit = f"{self.limit:.10g}" if self.solution.certified else f"{self.solution.enclosure}, not certified"
        rows = {"free energy": Estimate(self.free_energy, self.stderr), "limit": limit}
        rows |= {"difference": Estimate(self.free_energy - self.limit, self.stderr), **self.moments}
        return Layout(list(rows.items()))
