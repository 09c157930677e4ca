"""MMSE and mutual information at a maximiser, as sums of nonnegative terms wherever ψ is separable."""

from collections.abc import Sequence
from fractions import Fraction
from functools import reduce

from flint import arb

from hjsym.equation.equation import Equation, Separable
from hjsym.equation.hamiltonian import Hamiltonian
from hjsym.equation.maximum import Maximum, Region
from hjsym.errors import LimitError
from hjsym.numeric.balls import ball
from hjsym.priors.psi.a_priori_bounds import ceiling
from hjsym.priors.scalar import Prior


def measures(equation: Equation, t: Fraction, h: Sequence[Fraction], maximum: Maximum, bits: int) -> tuple[arb, arb]:
    """Enclose H(ρ) − H(z) for every maximiser z, and t H(ρ) + h·ρ − f, by subtraction if that leaves `bits` bits."""
    initial, hamiltonian = equation.initial, equation.hamiltonian
    slopes = initial.slopes()
    most = hamiltonian(slopes, ball)
    mmse = reduce(arb.union, (most - hamiltonian(region.z, ball) for region in maximum.regions))
    nats = sum((ball(entry) * rho for entry, rho in zip(h, slopes, strict=True)), ball(t) * most) - maximum.value
    if not isinstance(initial, Separable) or min(mmse.rel_accuracy_bits(), nats.rel_accuracy_bits()) >= bits:
        return mmse, nats
    pairs = [_separable(initial, hamiltonian, t, region) for region in maximum.regions]
    return reduce(arb.union, (mmse for mmse, _ in pairs)), reduce(arb.union, (nats for _, nats in pairs))


def _mmse(prior: Prior, y: arb) -> arb:
    try:
        return prior.mmse_ball(y)
    except LimitError:  # an snr too high for quadrature must not cost the user f
        return ceiling(prior.law, y.lower(), 1).union(0)


def _separable(initial: Separable, hamiltonian: Hamiltonian, t: Fraction, region: Region) -> tuple[arb, arb]:
    """With m = ρ − z, the information is Σ wᵢIᵢ(yᵢ) + t (H(z + m) − H(z) − m·∇H(z))."""
    axes = list(zip(initial.priors, initial.weights, region.y, strict=True))
    errors = [weight.ball() * _mmse(prior, y) for prior, weight, y in axes]
    scalar = sum((weight.ball() * prior.information_ball(y) for prior, weight, y in axes), arb(0))
    linear = higher = arb(0)
    for powers, coefficient in hamiltonian.terms:
        orders = ball(coefficient), arb(0), arb(0)  # the parts of degree 0, 1 and more in m
        for z, m, power in zip(region.z, errors, powers, strict=True):
            for _ in range(power):
                orders = orders[0] * z, orders[1] * z + orders[0] * m, orders[2] * (z + m) + orders[1] * m
        linear, higher = linear + orders[1], higher + orders[2]
    return linear + higher, scalar + ball(t) * higher
