"""A lower bound of u at every maximiser, from the Gaussian priors with the same means and variances.

They have the least ψ′, so their gain f − ψ(h) is a lower bound of ours. And a maximiser gains at most u = tH(z).
"""

from fractions import Fraction

from flint import arb

from hjsym.numeric.balls import ball
from hjsym.solvers.path.axis import ZERO, Axis
from hjsym.solvers.path.branch import Branch

_STEPS = 3


class _Gaussian:
    def __init__(self, axis: Axis) -> None:
        self.axis, self.weight, self.field = axis, axis.weight.ball(), ball(axis.field)
        self.square, self.variance = ball(axis.prior.mean) * ball(axis.prior.mean), ball(axis.prior.variance)

    def slope(self, x: arb) -> arb:
        signal = 2 * (self.field + x) * self.variance
        return self.weight * (self.square + self.variance * signal / (1 + signal))

    def cost(self, x: arb) -> arb:
        """At least w (xψ′(h + x) − ψ(h + x) + ψ(h))."""
        r = 2 * x * self.variance / (1 + 2 * self.field * self.variance)
        return self.weight * min((r.log1p() - r / (1 + r)).upper(), (r * r / 2).upper()) / 2


def floor(branch: Branch, t: Fraction) -> arb:
    """An exact number, possibly 0. It takes the better gain of x = 0 and of a few steps down from saturation."""
    gaussians, z = list(map(_Gaussian, branch.axes)), branch.saturation()
    for _ in range(_STEPS):
        u = branch.energy(t, z)
        x = [(axis.power * u / entry).mid() for axis, entry in zip(branch.axes, z, strict=True)]
        z = list(map(_Gaussian.slope, gaussians, x))
    cost = sum(len(each.axis.places) * each.cost(step) for each, step in zip(gaussians, x, strict=True))
    at_rest = branch.energy(t, [each.slope(ZERO) for each in gaussians])
    return max(ZERO, (branch.energy(t, z) - cost).lower(), at_rest.lower())
