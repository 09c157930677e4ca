"""The MMSE and ψ″, ψ‴, … in float64 at a batch of h, by the trapezoid rule in y. No bound is proved here.

These integrands do not cancel, so each value is accurate relative to itself; `float_fit` integrates them to ψ′ and ψ.
"""

from fractions import Fraction
from functools import cache, cached_property
from itertools import pairwise
from math import comb, erfc, log, pi, prod, sqrt
from typing import Any

import numpy as np
from flint import arb
from numpy.typing import NDArray

from hjsym.numeric.arrays import Floats
from hjsym.numeric.balls import precision
from hjsym.numeric.exact import logarithm
from hjsym.numeric.proved_floats import rounded_off
from hjsym.priors.law import ZERO, Law, Piece, normal_moment
from hjsym.priors.psi import at_point, cumulants
from hjsym.priors.psi.atom_groups import Group, gathered

_GAUSS_ATOMS = 16  # stand for a group that is up to three deviations of the noise wide
_BLOCK = 16  # nodes that are kept or dropped together
_CHUNK = 40_000  # entries of one array, so that it stays in the cache
_PROBED = 4000  # blocks times pieces, from which it pays to drop the blocks that do not matter
_MOST_NODES = 200_000
_MOST_ENTRIES = 30_000_000
_STRETCH = 10.0  # beyond this distance from a lone atom the nodes spread out geometrically
_WINDOW = 10.0  # a node sees no x further than this many deviations of the noise beyond the nearest
_SEPARATE_EDGES = 90.0  # h D² at which the two edges of a uniform prior no longer feel each other


class Sampler:
    """For a centred law of size about 1."""

    def __init__(self, law: Law) -> None:
        self.law = law
        self.pieces = np.array([[float(entry) for entry in piece] for piece in law.pieces]).T
        self.gap = float(law.gap)
        self.decay = float(law.gap**2) / 4 if law.is_atomic else 0.0
        self.rarity = -logarithm(law.lightest)
        self.hull = float(law.hull[0]), float(law.hull[1])
        atoms = [float(piece.centre) for piece in law.pieces if piece.is_atom]
        is_nested = not law.diameter or (len(law.pieces) == 2 and atoms and not law.has_uniform)
        rows = self.pieces.T.tolist()
        self.jump = max([0.0, *(right[0] - left[0] - right[2] - left[2] for left, right in pairwise(rows))])
        # Atoms far closer than the rest would lose their distance in rounding, so each centre keeps a remainder.
        self.has_close_atoms = bool(law.gap) and 50 * self.gap < 1
        self.focus = (atoms or [0.0])[0] if law.widest and is_nested else None

    def __call__(self, h: Floats, top: int) -> Floats:
        """Rows for the MMSE and ψ″ to ψ⁽ᵗᵒᵖ⁾ at positive h, each times exp(decay·h) and times (1 + h) to its order."""
        result = np.full((top, len(h)), np.nan)
        if len(self.law.pieces) == 1:
            far = h * float(self.law.diameter**2) > _SEPARATE_EDGES
            result[:, far] = _wide_uniform(h[far], float(self.law.diameter), top)
        if self.law.is_atomic and 0 < 3 * self.gap < self.jump:
            far = h * (self.jump**2 / 16 - self.decay) > self._negligible(top)
            if far.any():
                result[:, far] = sum(self._island(*island, h[far], top) for island in self._islands)
        for refinement in (1, 2, 4):
            if not (todo := np.isnan(result[0]).nonzero()[0]).size:
                return result
            with np.errstate(all="ignore"):
                result[:, todo] = self._trapezoid(h[todo], top, refinement)
        for index in np.flatnonzero(np.isnan(result[0])):
            result[:, index] = self._from_balls(float(h[index]), top)
        return result

    def _negligible(self, top: int) -> float:
        """An exponent past which a switch between atoms adds nothing to that between the closest two."""
        return 42 + self.rarity + top * (2 + 2 * logarithm(1 / self.law.gap))

    @cached_property
    def _islands(self) -> list[tuple[float, float, "Sampler"]]:
        """The runs of atoms between gaps over half the widest: the weight of each, its unit of X², and its sampler."""
        runs = [[self.law.pieces[0]]]
        for left, right in pairwise(self.law.pieces):
            if 2 * (right.centre - left.centre) > self.jump:
                runs.append([])
            runs[-1].append(right)
        weighted = ((sum(atom.weight for atom in run), run) for run in runs if len(run) > 1)
        laws = ((total, Law(tuple(a._replace(weight=a.weight / total) for a in run))) for total, run in weighted)
        return [(float(total), *normalised(law)) for total, law in laws]

    def _island(self, weight: float, unit: float, sampler: "Sampler", h: Floats, top: int) -> Floats:
        """Once the channel tells the runs apart, each adds its own MMSE and derivatives."""
        lag = float(sampler.law.gap**2 * Fraction(unit) - self.law.gap**2) / 4 * h
        result, kept = np.zeros((top, len(h))), lag < self._negligible(top)
        if kept.any():
            own = h[kept] * unit
            ratios = (unit * (1 + h[kept]) / (1 + own)) ** np.arange(1, top + 1)[:, None]
            result[:, kept] = sampler(own, top) * ratios * (weight * np.exp(-lag[kept]))
        return result

    def _from_balls(self, h: float, top: int) -> list[float]:
        with precision(56):
            found = at_point.derivatives(self.law, arb(h), range(2, top + 1)) | {
                1: at_point.deficit(self.law, arb(h), 1)
            }
            return [float(found[k] * arb(self.decay * h).exp() * arb(1 + h) ** k) for k in range(1, top + 1)]

    def _trapezoid(self, h: Floats, top: int, refinement: int) -> Floats:
        """NaN wherever the rule would be too long, or differs from the one with twice the step."""
        start, step, blocks = self._grid(h, top, refinement)
        result = np.full((top, len(h)), np.nan)
        if not blocks.any():
            return result
        pieces = self._bells(sqrt(2 * h[blocks > 0].max()))
        owner = np.repeat(np.arange(len(h)), blocks)
        first = start[owner] + (np.arange(len(owner)) - (np.cumsum(blocks) - blocks)[owner]) * (_BLOCK * step[owner])
        if blocks.max() > 12 and owner.size * pieces.shape[1] > _PROBED:
            middle = (first + step[owner] * (_BLOCK / 2))[None]
            kept = _matters(self._integrands(pieces, h[owner], middle, 2)[:, 0], owner)
            owner, first = owner[kept], first[kept]
        terms = self._integrands(pieces, h[owner], first + np.arange(_BLOCK)[:, None] * step[owner], top)
        if self.law.is_even:
            terms[:, 0, first == 0] /= 2
        even, odd = (np.array([np.bincount(owner, row, len(h)) for row in terms[:, i::2].sum(1)]) for i in (0, 1))
        total = even + odd
        sizes = np.maximum(abs(total), total[1] * (np.arange(top) > 1)[:, None])
        is_good = (abs(even - odd) < 2e-7 * sizes).all(0) & (total[1] > 1e-290)
        return np.where(is_good, total * (step * (1 + self.law.is_even) / sqrt(2 * pi)), result)

    def _grid(self, h: Floats, top: int, refinement: int) -> tuple[Floats, Floats, NDArray[np.int64]]:
        """The first node, the step and the number of blocks. The step follows the steepest switch between pieces."""
        s, widest = np.sqrt(2 * h), float(self.law.widest)
        centres, variances, radii, _ = self.pieces
        spread = 1 + 2 * h * widest
        steepness = (s * self.jump) ** 2 / (1 + 2 * h * variances.min()) / (spread if len(centres) == 2 else 1)
        steepness += (1 - 1 / spread) * (2 * self.rarity + np.log(spread) + 4) + 2 * np.minimum(h * radii.max() ** 2, 1)
        step = (4 + steepness * ((38 + 5 * top) / (2 * pi**2)) ** 2) ** -0.5 / refinement
        margin = np.sqrt(spread * (76 + 4 * top + 2 * self.rarity))
        ends = s * self.hull[0] - margin, s * self.hull[1] + margin
        if self.decay:  # the integrands need a second atom within reach, and are at least about exp(−decay·h)
            spare = self.rarity + 2 * top * log((self.hull[1] - self.hull[0]) / self.gap)
            reach = np.sqrt(margin * margin + 2 * self.decay * h + 2 * spare)
            ends = np.maximum(ends[0], s * centres[1] - reach), np.minimum(ends[1], s * centres[-2] + reach)
        if self.focus is not None:
            ends = tuple(_STRETCH * np.arcsinh((end - s * self.focus) / _STRETCH) for end in ends)  # type: ignore[assignment]
        start = np.zeros_like(h) if self.law.is_even else ends[0]
        nodes = (ends[1] - start) / step
        is_affordable = (nodes < _MOST_NODES) & (nodes * (len(centres) + 60 * np.count_nonzero(radii)) < _MOST_ENTRIES)
        is_affordable &= s * radii.max() < 1000
        return start, step, np.where(is_affordable, nodes / _BLOCK + 1, 0).astype(np.int64)

    def _bells(self, s: float) -> Floats:
        """Centres, variances, log weights and remainders, with a Gauss rule for each uniform piece or crowd.

        Two more rows give, for the atoms of a wide uniform piece, its centre and radius.
        """
        centres, variances, radii, weights = self.pieces
        is_crowded = len(centres) > 4 * _GAUSS_ATOMS and self.law.lightest > 1e-12
        is_exact = self.has_close_atoms and not is_crowded
        rests = [rounded_off(piece.centre) for piece in self.law.pieces] if is_exact else 0 * radii
        columns = [
            np.array([centres, variances, weights, rests])[:, (radii == 0) & ((variances > 0) | (not is_crowded))]
        ]
        if is_crowded:
            with precision(53):
                columns += map(_gauss_atoms, gathered(self.law, arb(s * s / 8)))
        for centre, _, radius, weight in self.pieces[:, radii > 0].T:
            points, masses = legendre(8 * int(2 + 0.55 * min(s * radius, _WINDOW + 1)))
            is_wide = s * radius > _WINDOW
            atoms = [centre + radius * points, 0 * points, weight * masses / 2, 0 * points]
            columns.append(np.array([*atoms, 0 * points + centre, 0 * points + radius * is_wide]))
        columns = [np.vstack([each, np.zeros((6 - len(each), each.shape[1]))]) for each in columns]
        result = np.hstack(columns)
        result[2] = np.log(result[2])
        return result[:, :, None, None]

    def _integrands(self, pieces: Floats, h: Floats, u: Floats, top: int) -> Floats:
        """p Pₖ √(2π) for k = 1 to top, with column j of the nodes u at h[j]."""
        width = max(1, _CHUNK // (pieces.shape[1] * len(u)))
        parts = (self._chunk(pieces, h[i : i + width], u[:, i : i + width], top) for i in range(0, len(h), width))
        return np.concatenate(list(parts), axis=2)

    def _chunk(self, pieces: Floats, h: Floats, u: Floats, top: int) -> Floats:
        centres, variances, log_weights, rests, middles, radii = pieces
        s = np.sqrt(2 * h)
        if radii.any():  # a wide uniform piece puts its atoms on the window that each node sees
            shrink = np.where(radii > 0, np.minimum(1, _WINDOW / (s * radii)), 1)
            room = radii * (1 - shrink)
            centres = (centres - middles) * shrink + middles + np.clip(u / s - middles, -room, room)
            log_weights = log_weights + np.log(shrink)
        if self.focus is not None:
            centres = centres - self.focus
        z = (u if self.focus is None else _STRETCH * np.sinh(u / _STRETCH)) - s * centres
        if self.law.widest:
            spread = 1 + 2 * h * variances
            exponents = z * z * (-0.5 / spread) + (log_weights - np.log(spread) / 2)
            drifts, blur = z * (s * variances / spread), variances / spread
        else:
            exponents, drifts, blur = z * z * -0.5 + log_weights, 0, None
        peak = exponents.max(0)
        exponents -= peak
        # Means are measured from the likeliest piece, or rounding would put a floor under a tiny variance.
        if self.has_close_atoms and not radii.any():
            leader = exponents.argmax(0)
            means = (centres - centres.take(leader)) + (rests - rests.take(leader)) + drifts
        else:
            means = centres + drifts
            means = means - np.where(exponents == 0, means, -np.inf).max(0)
        shares = np.exp(np.maximum(exponents, -700, out=exponents), out=exponents)
        total = shares.sum(0)
        shares /= total
        means -= (shares * means).sum(0)
        density = total * np.exp(np.clip(peak + self.decay * h, -700, 300))
        if self.focus is not None:
            density *= np.cosh(u / _STRETCH)
        kappa = _cumulants(shares, means, blur, 1 + h, top)
        return np.array([density * cumulants.evaluate(k, kappa) for k in range(1, top + 1)])


def normalised(law: Law) -> tuple[float, Sampler]:
    """A power of 4 near the law's size, and a sampler for the centred law in that unit of X²."""
    exponent = (law.size.numerator.bit_length() - law.size.denominator.bit_length()) // 2
    return 4.0**exponent, Sampler(law.centred.mapped(Fraction(2) ** -exponent, ZERO) if exponent else law.centred)


def _gauss_atoms(entry: Piece | Group) -> Floats:
    """A few atoms with the first moments of a group, by the Lanczos method, in the form that `_bells` returns."""
    atoms = entry.atoms if isinstance(entry, Group) else [entry]
    middle = atoms[len(atoms) // 2].centre
    offsets, weights = np.array([(float(atom.centre - middle), float(atom.weight)) for atom in atoms]).T
    if len(atoms) > _GAUSS_ATOMS:
        basis = np.sqrt(weights / weights.sum())[:, None]
        while basis.shape[1] < _GAUSS_ATOMS:
            basis = np.linalg.qr(np.column_stack([basis, offsets * basis[:, -1]]))[0]
        offsets, vectors = np.linalg.eigh(basis.T * offsets @ basis)
        weights = weights.sum() * vectors[0] ** 2
    centres = offsets + float(middle)
    return np.array([centres, 0 * centres, weights, (float(middle) - centres + offsets) + rounded_off(middle)])


def _cumulants(shares: Floats, offsets: Floats, blur: Floats | None, scale: Floats, top: int) -> list[Any]:
    """Of the centred mixture of N(offsets, blur), in units of 1/√scale."""
    if top == 2:
        return [1, 0, (shares * (offsets * offsets if blur is None else offsets * offsets + blur)).sum(0) * scale]
    offsets, blur = offsets * np.sqrt(scale), None if blur is None else blur * scale
    weighted, moments = [shares, shares * offsets], [1, 0]
    for n in range(2, top + 1):
        weighted.append(weighted[-1] * offsets)
        evens = range(2, n + 1, 2) if blur is not None else ()
        blurred = (comb(n, j) * normal_moment(j) * blur ** (j // 2) * weighted[n - j] for j in evens)  # type: ignore[operator]
        moments.append(sum(blurred, weighted[n]).sum(0))
    return cumulants.from_moments(moments)


def _matters(probes: Floats, owner: NDArray[np.int64]) -> NDArray[np.bool_]:
    """The blocks that are not negligible at their middle, and their neighbours."""
    large = np.any([row > 1e-19 * np.bincount(owner, row)[owner] for row in probes], axis=0)
    return np.convolve(large, [True] * 3, "same")


def _wide_uniform(h: Floats, diameter: float, top: int) -> Floats:
    """With separate edges the information is log(sD) + constant + c/(sD), where c = −2 ∫ Φ log Φ."""
    edges = _edge_entropy() / (np.sqrt(2 * h) * diameter)
    rows = (
        (-1) ** (k if k > 1 else 0)
        * (prod(range(1, k)) - edges * float(prod(Fraction(2 * j + 1, 2) for j in range(1, k))))
        for k in range(1, top + 1)
    )
    return np.array([row * (1 + 1 / h) ** k / 2 for k, row in enumerate(rows, 1)])


@cache
def _edge_entropy() -> float:
    tails = [erfc(node / 4 / sqrt(2)) / 2 for node in range(-40, 41)]
    return -sum(tail * log(tail) for tail in tails) / 2


@cache
def legendre(nodes: int) -> Floats:
    """The points and weights of a Gauss–Legendre rule on [−1, 1]."""
    with precision(64):
        return np.array([[float(x) for x in arb.legendre_p_root(nodes, i, weight=True)] for i in range(nodes)]).T
