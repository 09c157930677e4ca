"""The search for a certificate of f that `hjsym.checker` confirms. Nothing here needs to be trusted."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import count, pairwise
from typing import Any

from hjsym.checker import value as checker
from hjsym.checker.document import VALUE_FORMAT, Rejected
from hjsym.checker.value import Abscissa, HopfProblem, Signal
from hjsym.checker.value_psi import PriorPart
from hjsym.equation.equation import Equation, Separable
from hjsym.errors import InputError, LimitError
from hjsym.numeric.balls import ball, bits_for, midpoint, precision
from hjsym.numeric.reals import Real
from hjsym.priors.psi.conjugate import where_slope_is
from hjsym.priors.psi.output_density import log2_of
from hjsym.priors.scalar import Prior
from hjsym.solvers.choice import solver_for
from hjsym.solvers.irrational import has_exact_twin, twin_of
from hjsym.support.progress import progress

MAX_DIGITS = 60
MAX_NODES = 5_000

_SPARE_BITS = 30  # of the solver's maximiser, so that its error is lost in the slack
_QUADRATURE_BITS = 12  # the checker's radius of ψ is up to about 2^6 times the one that it aims at
_SLACK = Fraction(2, 5)  # of one part in 10^digits, on each side of f


def value_certificate(equation: Equation, t: Real, h: Sequence[Real], digits: int) -> dict[str, Any]:
    """A certificate that the checker has accepted. Its ends differ by at most 10^-digits times f, or 1 if f is 0."""
    remedy = "without a certificate, the solver encloses f all the same"
    if not isinstance(equation.initial, Separable):
        raise InputError(f"a certificate needs one scalar prior on each axis, and this ψ is of another kind; {remedy}")
    if not has_exact_twin(equation, (t, *h)):
        raise InputError(f"a certificate needs rational t and h, and priors that are rational up to a scale; {remedy}")
    if equation.dimension > checker.MAX_AXES:
        raise LimitError(f"a certificate covers {checker.MAX_AXES} axes, and there are {equation.dimension}; {remedy}")
    if digits > MAX_DIGITS:
        raise LimitError(f"digits={digits}, and a certificate has at most {MAX_DIGITS}; ask for fewer")
    if (pieces := max(len(prior.law.pieces) for prior in equation.initial.priors)) > checker.MAX_PARTS:
        raise LimitError(f"a prior has {pieces:,} atoms, and a certificate takes {checker.MAX_PARTS:,}; {remedy}")
    twin = twin_of(equation, 0)  # the same f, in units in which the priors are rational
    return _search(twin.equation, t, twin.field(h), digits)


def _search(equation: Equation, t: Fraction, h: Sequence[Fraction], digits: int) -> dict[str, Any]:
    initial = equation.initial
    assert isinstance(initial, Separable)
    mixtures = [tuple(PriorPart(w, c, v, r) for c, v, r, w in prior.law.pieces) for prior in initial.priors]
    signals = [Signal(*parts) for parts in zip(mixtures, (w.square for w in initial.weights), h, strict=True)]
    terms = [(coefficient, powers) for powers, coefficient in equation.hamiltonian.terms]
    maximum = solver_for(equation).search(t, tuple(h))(bits_for(digits) + _SPARE_BITS, gradient=True)
    with precision(2 * bits_for(digits) + checker.GUARD_BITS):
        problem = HopfProblem(t, terms, signals)
        f = midpoint(maximum.value) if maximum.value > 0 else Fraction(0)
        slack = _SLACK * (f or 1) / 10**digits
        lower, upper = _decimal(max(f - slack, Fraction(0)), digits + 3), _decimal(f + slack, digits + 3)
        weights = [midpoint(weight.ball()) for weight in initial.weights]
        shares = [slack / (len(signals) * weight) for weight in weights]  # of the slack, in units of each ψ
        best = maximum.regions[0]
        witnesses = [
            _witness(prior, midpoint(z) / weight, midpoint(y), share)
            for prior, z, y, weight, share in zip(initial.priors, best.z, best.y, weights, shares, strict=True)
        ]
        try:
            nodes = _nodes(problem, initial.priors, weights, Fraction(upper), slack)
            document = _document(problem, lower, upper, nodes, witnesses)
            checker.check_value(document)
        except Rejected as reason:
            raise LimitError(f"found no certificate of {digits} digits, as {reason}; ask for fewer digits") from None
    return document


def replay_value(document: dict[str, Any]) -> str:
    """What the checker confirms of a stored certificate; it raises Rejected otherwise."""
    with precision(checker.GUARD_BITS):  # it takes the lock on flint's precision
        return checker.check_value(document, lambda integrals: progress(integrals, "integrals"))


def _witness(prior: Prior, u: Fraction, field: Fraction, error: Fraction) -> tuple[Fraction, Abscissa, Fraction]:
    """A point near u, and three points y that bound ψ* there to within `error`. `field` is the objective's slope."""
    shift = error / (8 * (1 + field))  # moving u so far costs an eighth of the error
    u = min(u, prior.moment(2) - shift)
    if u <= prior.mean**2 + shift:
        return prior.mean**2, (Fraction(0), 0), Fraction(0)
    digits = log2_of(ball(u / shift)) // 3 + 3
    u = Fraction(_decimal(u, digits))
    y = Fraction(_decimal(midpoint(where_slope_is(prior.law, u, bits_for(digits))), digits))

    def bend(point: Fraction) -> Fraction:
        return midpoint(prior.balls(ball(point), [2])[0])

    with precision(30):
        step = min(y / 2, midpoint(ball(error / bend(y)).sqrt()))
        while max(bend(y - step), bend(y + step)) * step**2 > error / 2:
            step /= 2
        return u, (y, _bits(min(bend(y), bend(y + step)) * step**2 / 8)), Fraction(_decimal(step, 3))


def _nodes(
    problem: HopfProblem, priors: Sequence[Prior], weights: Sequence[Fraction], upper: Fraction, slack: Fraction
) -> list[list[Abscissa]]:
    """Cutting planes: wherever the checker's bound peaks above `upper`, add the nodes that make it tight there."""
    nodes: list[list[Abscissa]] = [[] for _ in priors]
    for _ in progress(count(), "certificate"):
        grid = [checker.cost_below(signal.prior, row) for signal, row in zip(problem.signals, nodes, strict=True)]
        errors: dict[tuple[int, int], Fraction] = {}
        for index, height in checker.peaks(problem, grid):
            if not height <= ball(upper):
                error = (midpoint(height) - upper + slack) / (4 * len(priors))
                for corner in enumerate(index):
                    errors[corner] = min(error, errors.get(corner, error))
        if not errors:
            return nodes
        known = sum(map(len, nodes))
        for (axis, k), error in errors.items():
            nodes[axis] += _tangent(priors[axis], grid[axis], k, error / weights[axis])
        work = sum(len(row) * len(prior.law.pieces) for row, prior in zip(nodes, priors, strict=True))
        if not known < sum(map(len, nodes)) <= MAX_NODES or work > checker.MAX_WORK:
            break
    raise Rejected("the maximum is too flat, or the priors have too many atoms, for the limits on its nodes")


def _tangent(prior: Prior, corners: Sequence[tuple[Fraction, Fraction]], k: int, error: Fraction) -> list[Abscissa]:
    """The node whose line touches ψ* at corner k, or none if that corner is already within `error` of ψ*."""
    u, cost = corners[k]
    if u <= prior.mean**2:
        return []
    beside = pairwise(corners[k - 1 : k + 2])
    known = [(high - low) / (b - a) for (a, low), (b, high) in beside]  # the slope of a line is its node
    bits = _bits(error)
    digits = (bits + log2_of(ball(u * known[-1]))) // 6 + 4  # the error in ψ* is the square of that in y
    if u == prior.moment(2):  # no line touches there, so go further out
        return [(Fraction(_decimal(max(4 * known[-1], 1 / prior.variance), 3)), bits)]
    with precision(bits + log2_of(ball(u * known[-1]))):
        y = (known[0] + known[1]) / 2
        value, slope, bend = map(midpoint, prior.balls(ball(y), [0, 1, 2]))
        if known[1] > 2 * known[0] or (u - slope) ** 2 > bend * error:
            y = midpoint(where_slope_is(prior.law, u, bits_for(digits)))
            value = midpoint(prior.balls(ball(y), [0])[0])
    return [] if u * y - value - cost < error else [(Fraction(_decimal(y, digits)), bits)]


def _bits(error: Fraction) -> int:
    return log2_of(ball(1 / error)) + _QUADRATURE_BITS


def _decimal(number: Fraction, digits: int) -> str:
    with precision(bits_for(digits) + 20):
        return ball(number).mid().str(digits, radius=False) if number else "0"


def _document(
    problem: HopfProblem,
    lower: str,
    upper: str,
    nodes: Sequence[Sequence[Abscissa]],
    witnesses: Sequence[tuple[Fraction, Abscissa, Fraction]],
) -> dict[str, Any]:
    axes = [
        {
            "prior": [{name: str(number) for name, number in part._asdict().items()} for part in signal.prior],
            "weight_squared": str(signal.weight_squared),
            "h": str(signal.h),
            "u": str(u),
            "y": [str(y), bits],
            "step": str(step),
            "nodes": [[str(point), wanted] for point, wanted in sorted(row)],
        }
        for signal, row, (u, (y, bits), step) in zip(problem.signals, nodes, witnesses, strict=True)
    ]
    terms = [{"coefficient": str(coefficient), "powers": list(powers)} for coefficient, powers in problem.terms]
    claim = {"lower": lower, "upper": upper, "t": str(problem.t), "H": terms}
    return {"format": VALUE_FORMAT, "version": checker.VERSION, **claim, "axes": axes}
