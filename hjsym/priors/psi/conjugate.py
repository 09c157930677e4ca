"""ψ*(z) = sup over h ≥ 0 of z h − ψ(h), from a point where ψ′ is about z and the tangents on either side of it."""

from fractions import Fraction

from flint import arb, ctx

from hjsym.numeric.balls import ball, precision
from hjsym.numeric.enclosure import Enclosure, enclose
from hjsym.priors.law import Law
from hjsym.priors.psi.at_point import deficit, derivatives, entropy
from hjsym.priors.psi.output_density import log2_of

_MOST_STEPS = 100


def conjugate(law: Law, z: Fraction, digits: int) -> Enclosure:
    gain = z - law.moment(1) ** 2
    if gain <= 0:
        return Enclosure.of(arb(0), digits)
    if gain > law.variance or (gain == law.variance and not law.is_atomic):
        return Enclosure("inf", "0", digits, certified=True)
    if gain == law.variance:
        return enclose(lambda: entropy(law), digits)
    return enclose(_Objective(law.centred, gain).maximum, digits, most_bits=1_000)


def where_slope_is(law: Law, z: Fraction, bits: int) -> arb:
    """An exact h at which ψ′ is z to about `bits` bits, for (E X)² < z < E X². It comes with no bound."""
    with precision(bits + 16):
        return _Objective(law.centred, z - law.moment(1) ** 2).root(bits)


class _Objective:
    """z h − ψ(h) for a centred law and 0 < z < E X². For large z it is I(h) − (E X² − z) h, which does not cancel."""

    def __init__(self, law: Law, z: Fraction) -> None:
        self.law, self.z, self.is_high = law, z, 2 * z > law.variance

    def value(self, h: arb) -> arb:
        if self.is_high:
            return deficit(self.law, h, 0) - ball(self.law.variance - self.z) * h
        return ball(self.z) * h - derivatives(self.law, h, [0])[0]

    def slope(self, h: arb) -> arb:
        if self.is_high:
            return deficit(self.law, h, 1) - ball(self.law.variance - self.z)
        return ball(self.z) - derivatives(self.law, h, [1])[1]

    def maximum(self) -> arb:
        """The objective is concave, so between points of opposite slope it lies below its tangent at either."""
        bits = ctx.prec // 2 + 16
        with precision(bits + 16):
            root = self.root(bits)
            left, right = ((root * (1 + side * arb(2) ** (8 - bits))).mid() for side in (-1, 1))
            rise, fall = self.slope(left), self.slope(right)
        if not (rise > 0 and fall < 0):
            return arb.nan()
        value = self.value(left)
        return value.union(value + rise * (right - left))

    def root(self, bits: int) -> arb:
        """Bisect in log h at a few bits, then take Newton steps at a rising precision."""
        variance, z = ball(self.law.variance), ball(self.z)
        with precision(30):
            # No prior has a smaller ψ′ than the Gaussian one, whose root is therefore too large.
            high = (z / (variance * ball(self.law.variance - self.z))).mid()
            low, ratio = high, arb(2)
            while self.slope(low := (low / ratio).mid()) < 0:
                high, ratio = low, ratio * ratio
            for _ in range(_MOST_STEPS):
                root = (low * high).sqrt().mid()
                if high < 2 * low and (high - low) * self._steepness(root) < 2**-6:
                    break
                low, high = (root, high) if self.slope(root) > 0 else (low, root)
        known = 4
        for _ in range(_MOST_STEPS):
            with precision(min(bits, 4 * known) + 16):
                step = (self.slope(root) / derivatives(self.law, root, [2])[2]).mid()
                root = (root + step).mid()
            if 4 * known >= bits and abs(step) < root * arb(2) ** (-bits // 2 - 8):
                break
            known = max(known, min(2 * known, log2_of(root / step.abs_upper()) if not step.is_zero() else bits))
        return root

    def _steepness(self, h: arb) -> arb:
        """About |ψ‴/ψ″|, which sets how near Newton's method must start."""
        found = derivatives(self.law, h, [2, 3])
        return abs(found[3] / found[2]).mid() + 1 / h
