"""Bad input, sizes that cannot finish, and inputs that break comparable tools."""

import re
import shlex

import mpmath
import numpy as np
import pytest
from flint import ctx

from hjsym import FiniteSystem, InputError, LimitError, TinySystem, converge, sparse_model
from hjsym.finite.posterior import Posterior

R = "rademacher"
BOTH = "--prior rademacher --prior rademacher"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (f"finite {BOTH} --m 0 --n 3 --t 1", "m=0"),
        (f"finite {BOTH} --m 2.5 --n 3 --t 1", "whole number"),
        (f"finite {BOTH} --n -3 --t 1", "n=-3"),
        (f"finite {BOTH} --n 1e999999999 --t 1", "out of range"),
        (f"finite {BOTH} --n 3 --t nan", "not a finite number"),
        (f"finite {BOTH} --n 3 --t 9^9^9^9", "exponent is larger"),
        (f"finite {BOTH} --n 3 --t -1", "negative"),
        (f"finite {BOTH} --n 3 --t 1e900", "too large"),
        (f"finite {BOTH} --n 3 --t 1 --h 1", "give 2"),
        (f"finite {BOTH} --n 3 --t 1 --samples 1", "from 2"),
        (f"finite {BOTH} --n 3 --t 1 --seed -1", "seed=-1"),
        (f"finite {BOTH} --n 3 --t 1 --workers 0", "workers=0"),
        (f"finite {BOTH} --n 3 --t 1 --workers 2 --scheduler x", "only one"),
        (f"finite {BOTH} --m 3 --n 3 --alpha 2 --t 1", "is not m/n"),
        (f"finite {BOTH} --prior rademacher --n 3 --t 1", "3 priors"),
        (f"finite {BOTH} --n 3 --t 1 --quadrature", "sample instead"),
        (f"finite {BOTH} --n 1e9 --t 1 --quadrature", "sample instead"),
        (f"finite {BOTH} --n 24 --t 1 --samples 1e8", "take at most"),
        ("finite --prior rademacher --n 3 --t 1", "1 prior"),
        ("finite --prior joint((1,1):1) --m 2 --n 3 --t 1", "make them equal"),
        ("finite --prior uniform(0,1) --prior spherical --n 3 --t 1", "no exact sum"),
        ("finite --prior discrete(1e200:1) --prior spherical --n 3 --t 0", "rescale"),
        (f"converge {BOTH}", "--sizes"),
        (f"converge {BOTH} --sizes 4 2", "increasing"),
        (f"converge {BOTH} --sizes 1 2", "from 2"),
        (f"converge {BOTH} --sizes 2 100", "m=24, n=24"),
        (f"converge {BOTH} --sizes 2 --box 0", "M ≥ 1"),
        (f"converge {BOTH} --sizes 2 --t 1", "does not apply"),
        (f"converge {BOTH} --sizes 2 --samples 1e6", "at most"),
        (f"converge {BOTH} --sizes 2 --plot a.gif", ".png"),
        (f"converge {BOTH} --sparse 0", "rho=0"),
        (f"converge {BOTH} --sparse 1e900", "out of range"),
        (f"converge {BOTH} --sparse 0.1 --sizes 2 3", "one for each"),
        (f"converge {BOTH} --sparse 0.1 --t 3", "give sizes"),
        (f"converge {BOTH} --sparse 0.1 --alpha 1e900", "alpha"),
        ("converge --prior spherical --sparse 0.1", "nonzero entries"),
    ],
)
def test_bad_input_is_named(cli, words, message):
    run = cli(*shlex.split(words), "--json")
    assert run.status == 2 and message in run.json["error"]


@pytest.mark.parametrize(
    "call",
    [
        lambda: converge(R, R, sizes=4),
        lambda: converge(R, R, sizes="48"),
        lambda: converge(R, R, sizes=range(2, 10**15)),
        lambda: sparse_model(R, rho=[]),
        lambda: TinySystem({}),
        lambda: TinySystem({1: 1}),
        lambda: TinySystem({(1, 1): 0.5}),
        lambda: TinySystem({(1, 1): 0.5, ((1, 2), 1): 0.5}),
        lambda: FiniteSystem(R, R, m=2, n=2).observe(None, 1),
        lambda: FiniteSystem(R, R, m=2, n=2).observe(FiniteSystem(R, R, m=3, n=2).disorder(), 1),
        lambda: FiniteSystem(R, R, m=2, n=2).estimates(1, (0, 1)),
        lambda: FiniteSystem(R, R, m=2, n=2).sample([]),
        lambda: FiniteSystem(R, R, m=2, n=2).disorder(10**8),
        lambda: FiniteSystem(R, R, m=2, n=2).free_energy(1, executor=4),
    ],
)
def test_bad_arguments_are_input_errors(call):
    with pytest.raises(InputError):
        call()


@pytest.mark.parametrize(
    ("priors", "m", "n"),
    [((R, R), 25, 25), ((R, "sparse_rademacher(1/2)"), 2000, 500), (("spherical", "gaussian"), 10**9, 10**9)],
)
def test_the_size_that_a_refusal_names_is_accepted(priors, m, n):
    with pytest.raises(LimitError) as refusal:
        FiniteSystem(*priors, m=m, n=n).free_energy(1)
    best_m, best_n = map(int, re.search(r"that can is m=(\d+), n=(\d+)", str(refusal.value)).groups())
    Posterior(FiniteSystem(*priors, m=best_m, n=best_n).ensemble)
    with pytest.raises(LimitError):
        Posterior(FiniteSystem(*priors, m=best_m + 4, n=best_n + 1).ensemble)


def test_spellings_of_one_number_give_one_answer():
    system = FiniteSystem(R, R, m="3", n=3.0)
    results = {system.free_energy(t, ("0.123_456", 0), samples=20).free_energy for t in (0.1, "1/10", "1e-1")}
    assert results == {system.free_energy(0.1, (0.123456, 0), samples="2e1").free_energy}


@pytest.mark.parametrize(
    ("spec", "h", "psi"),
    [(R, 5e-9, 2.499999983333333541666662e-17), ("gauss_bernoulli(0.1)", 5e5, 49998.9865960336937442)],
)
def test_errors_are_honest_at_extreme_h(spec, h, psi):
    result = FiniteSystem(spec, R, m=4, n=4).free_energy(0, (h, 0), samples=2000)
    assert result.limit == pytest.approx(psi, rel=1e-14)
    assert abs(result.free_energy - psi) < 3 * result.stderr < min(0.1, h / 100)


@pytest.mark.parametrize(
    ("spec", "t", "limit"),
    [("spherical", "0.500000000001", 1.3333333333293333333e-36), ("gauss_bernoulli(0.1)", 32, 0)],
)
def test_the_limit_is_the_certified_maximum(spec, t, limit):
    from hjsym.finite.mean_free_energy import FreeEnergy

    assert FreeEnergy((spec, spec), 2, 2, t, (0, 0), 2, 0, 0.0, 0.0, {}).limit == pytest.approx(limit, rel=1e-14, abs=0)


def test_other_peoples_settings_neither_matter_nor_change(monkeypatch):
    def answer():
        result = FiniteSystem(R, R, m=2, n=2).free_energy(0, (1, 0), samples=20)
        L = converge("spherical", R, sizes=[2], nodes=2, samples=2).series["L"].values[0]
        return result.free_energy, result.limit, L

    expected, state = answer(), np.random.get_state()[1].copy()
    monkeypatch.setattr(mpmath.mp, "dps", 5)
    monkeypatch.setattr(ctx, "prec", 20)
    assert answer() == expected
    assert (mpmath.mp.dps, ctx.prec) == (5, 20) and (np.random.get_state()[1] == state).all()
