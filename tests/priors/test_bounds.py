"""Each error bound on its own. Guard bits would hide a wrong constant, so the tolerances here are loose."""

from fractions import Fraction
from random import Random

import numpy as np
import pytest
from flint import acb, arb

from hjsym import prior
from hjsym.numeric.balls import ball, precision
from hjsym.priors.psi import a_priori_bounds, at_point, many_atoms, mellin, output_density, panels, trapezoid
from hjsym.priors.psi.zero_free_strips import strip_of


def draw(seed):
    """A prior of each kind in turn, with weights and widths over many decades, and an h at which it matters."""
    random = Random(seed)

    def size(low, high):
        return Fraction(random.randint(1, 99), 30) * Fraction(10) ** random.randint(low, high)

    def piece(kind):
        centre = Fraction(random.randint(-200, 200), 100)
        return {
            "atom": str(centre),
            "bell": f"gaussian({centre}, {size(-3, 0)})",
            "slab": f"uniform({centre}, {centre + size(-2, 0)})",
        }[kind]

    kinds = [["atom"] * 2, ["atom"] * 5, ["atom", "bell", "bell"], ["slab"], ["atom", "slab", "bell"], ["atom"] * 40]
    pieces = ["0", f"gaussian(0, {size(-1, 1)})"] if seed % 7 == 6 else list(map(piece, kinds[seed % 7]))
    weights = [size(-6, 0) if random.random() < 0.3 else size(0, 0) for _ in pieces]
    law = prior(f"mixture({', '.join(f'{p}:{w / sum(weights)}' for p, w in zip(pieces, weights, strict=True))})")
    return law, 10 ** random.uniform(-1.5, 2.3) / float(law.law.size), random


def sharp(law, h):
    """The information, the MMSE, ψ″ and ψ‴, far more precisely than any bound under test."""
    with precision(50):
        found = [law.information_ball(arb(h)), law.mmse_ball(arb(h)), *law.balls(arb(h), [2, 3])]
    assert min(value.rel_accuracy_bits() for value in found) > 40
    return found


@pytest.mark.parametrize("seed", range(21))
def test_every_bound_holds(seed):
    law, h, random = draw(seed)
    truth, point = sharp(law, h), arb(h)
    with precision(100):
        for order, true in enumerate(truth):
            tolerances = {order: (abs(true) * 10 ** random.uniform(-4, 1)).mid()}
            found = at_point._quantities(law.law, point, tolerances)[order]
            assert found.is_finite()
            assert found.overlaps(true)
            assert not order or abs(true) < a_priori_bounds.ceiling(law.law, point, order) * 1.000001
        low, high = arb(h * random.choice([0, 0.5, 0.99])), arb(h * random.choice([1, 1.01, 3]))
        for order in (2, 3):
            assert law.over(low, high, order).overlaps(truth[order])
        if rates := law.growth(low, high):
            assert -rates[0] <= truth[3] / truth[2] <= rates[1]
        if ratio := a_priori_bounds.ratio_ceiling(law.law, low, high, 3):
            assert abs(truth[3]) < ratio * truth[2]


@pytest.mark.parametrize("text", ["bernoulli(1/50)", "sparse_rademacher(1/5)", "gauss_bernoulli(1/100)"])
@pytest.mark.parametrize("h", [0.3, 4.0, 30.0])
def test_fast_rules_agree_with_panels(text, h):
    law, snr = prior(text).law, arb(2 * h)
    with precision(120):
        found = panels.integrals(law.centred, snr.sqrt(), dict.fromkeys(range(3), arb(1e-22)))
        truth = [found[0] - ((2 * arb.pi()).log() + 1) / 2, found[1] / snr, found[2] / snr**2]
        assert max(value.rad() for value in truth) < 1e-20
        for tolerance in map(arb, (1e-2, 1e-5, 1e-12)):
            for order, true in enumerate(truth):
                value = trapezoid.quantities(strip_of(law), arb(h), {order: tolerance})[order]
                assert value.overlaps(true)
                assert value.rad() < 100 * tolerance
            direct = mellin.information(law, arb(h), tolerance)
            assert direct is None or (direct.is_finite() and direct.overlaps(truth[0]))


@pytest.mark.parametrize("seed", [0, 1, 5, 6, 7, 8, 13, 14])
def test_scan_holds_at_points_and_between_them(seed):
    law, h, _ = draw(seed)
    scan = law.float_bounds.on_grid(np.array([0.7 * h, h, 1.2 * h]))
    with precision(50):
        slope, curvature = law.balls(arb(h), [1, 2])
        between = law.balls(arb(0.85 * h), [2])[0]
    assert scan.slope_low[1] <= slope.upper() and slope.lower() <= scan.slope_high[1]
    assert scan.curvature_low[1] <= curvature <= scan.curvature_high[1]
    assert scan.cell_low[0] <= between <= scan.cell_high[0]
    assert scan.slope_high[1] < 1.001 * scan.slope_low[1]


@pytest.mark.parametrize("text", ["bernoulli(1/10)", "uniform(0, 3)"])
def test_a_ball_of_h_covers_its_ends(text):
    law = prior(text)
    with precision(60):
        for function in (
            law.information_ball,
            law.mmse_ball,
            lambda h: law.balls(h, [0])[0],
            lambda h: law.tangent(h)[1],
        ):
            whole = function(arb(2, 2**-10))
            assert whole.rad() < 0.1
            assert all(whole.overlaps(function(arb(2 + side * 2**-10))) for side in (-1, 1))


def test_swarm_agrees_with_its_atoms(monkeypatch):
    random = Random(1)
    law = prior({Fraction(k, 997) + k % 2: Fraction(1, 40) for k in random.sample(range(400), 40)}).law
    tolerances = dict.fromkeys((0, 1, 3), arb(1e-15))
    with precision(100):
        assert len(output_density.OutputDensity(law, arb(3), 3).crowd) < 10
        gathered = panels.integrals(law, arb(3), tolerances)
        monkeypatch.setattr(output_density, "FEW_PIECES", 100)
        for order, single in panels.integrals(law, arb(3), tolerances).items():
            assert abs(gathered[order] - single) < 1e-13
            assert gathered[order].overlaps(single)


def crowded():
    """Groups on the left, then a gap, then single atoms."""
    places = [*Random(2).sample(range(-900, 0), 90), *range(250, 1000, 60)]
    return prior({Fraction(k, 1000): Fraction(1, len(places)) for k in places}).law


@pytest.mark.parametrize("centre", [-14, -5, 1, 6])
def test_cloud_holds_its_atoms(centre, monkeypatch):
    monkeypatch.setattr(many_atoms, "_exponential_terms", lambda r: 60)  # so few that the remainders matter
    law, s, c = crowded(), arb(10), arb(centre)

    def density(y):
        bells = ((-((y - s * ball(x)) ** 2) / 2).exp() * ball(w) for x, _, _, w in law.pieces)
        return sum(bells) / (2 * arb.pi()).sqrt()

    with precision(200):
        cloud = many_atoms.Cloud(output_density.OutputDensity(law, s, 2).around(c, arb(99))[0], c, arb(2), 2)
        for point in (c, c + 1.875):
            local = cloud.at(point)
            assert local.density.overlaps(density(point))
            assert local.density.rel_accuracy_bits() > 10
            for t in (acb(0.5), acb(0, 0.5), acb(-0.5)):
                model = local.density * (-t * (local.slope + (1 - local.spread) * t / 2)).exp()
                assert abs(density(point + t) / model - 1) < cloud.excess(local, point, arb(0.5)).upper() < 1


def test_clouds_agree_with_single_atoms_and_groups(monkeypatch):
    law, tolerances = crowded(), dict.fromkeys((0, 1, 2), arb(1e-8))
    with precision(70):
        merged = panels.integrals(law, arb(10), tolerances)
        monkeypatch.setattr(panels, "FEW_ATOMS", 1000)
        for order, single in panels.integrals(law, arb(10), tolerances).items():
            assert 0 < abs(merged[order].mid() - single.mid()) < merged[order].rad() + single.rad() < 1e-7


def test_weights_beyond_float64():
    """To first order in the weight ε, ψ is χ²/2 = ε²(e^2h − 1)/2."""
    found = prior("bernoulli(1e-400)").psi(1, order=1)
    with precision(80):
        assert found.certified
        assert found.ball().overlaps(arb(2).exp() * arb("1e-800"))


def test_a_uniform_piece_far_below_a_gaussian_one():
    """Its slope is then known only roughly. Every continuous prior has ψ″ → 1/2h²."""
    with precision(24):
        curvature = prior("mixture(uniform(0.5, 0.8):6/7, gaussian(0.4, 0.2):1/7)").balls(arb(2) ** 80, [2])[0]
    assert float(curvature) * 2.0**161 == pytest.approx(1, rel=1e-5)
