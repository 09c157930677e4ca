"""The standard figure, overlays and legends, and figures in hostile surroundings."""

import io
import os
import subprocess
import sys

import matplotlib
import numpy as np
import pytest

from hjsym import InputError, Problem, phase_diagram

SPARSE = Problem.of(["unit(sparse_rademacher(1/20))"], model="symmetric")
SIGNS = Problem.of(["rademacher"] * 2)


def curves(ax):
    return {line.get_label(): line for line in ax.lines}


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_the_standard_figure():
    ax = SPARSE.plot(lam=True)
    drawn = curves(ax)
    assert legend(ax) == list(drawn) and ax.get_xlabel() == r"$\lambda$"
    assert drawn["first-order transition"].get_xdata()[0] == pytest.approx(149.46186018190157 / 200)
    lam, error = drawn["PCA"].get_data()
    assert error == pytest.approx(1 - (1 - 1 / np.maximum(lam, 1)) ** 2)
    hard = [np.interp(0.9, *drawn[name].get_data()) for name in ("MMSE", "state evolution")]
    assert hard == pytest.approx([SPARSE.solve(lam="0.9").mmse, 1], 1e-3)
    ax.figure.draw_without_rendering()
    assert not ax.get_legend().get_window_extent().overlaps(ax.bbox)
    assert "PCA" not in legend(Problem.of(["rademacher"] * 3).plot())


def test_pca_reaches_the_error_that_is_drawn():
    (m, n, t), random = (800, 200, 1.5), np.random.default_rng(0)
    x, y = random.choice([-2, 2], m), random.permutation(np.arange(n) < n / 4)
    seen = np.sqrt(2 * t / np.sqrt(m * n)) * np.outer(x, y) + random.standard_normal((m, n))
    left, _, right = np.linalg.svd(seen, full_matrices=False)
    error = 1 - (left[:, 0] @ x * (right[0] @ y)) ** 2 / (m * n)
    problem = Problem.nonsymmetric("scale(rademacher, 2)", "bernoulli(1/4)", alpha=4)
    assert problem.sweep(t).pca_mmse == pytest.approx(error, abs=0.06)


def test_pca_for_independent_coordinates_is_that_of_each():
    pair = Problem.of(["product(rademacher, rademacher)"] * 2).sweep([0.3, 2])
    assert pair.pca_mmse / pair.mmse[0] == pytest.approx(SIGNS.sweep([0.3, 2]).pca_mmse)


def test_curves_can_be_overlaid():
    ax = SPARSE.sweep(lam="0:3:30").plot(quantity="mmse", label="sparse", c="red", ls="--")
    SIGNS.sweep(lam="0:3:30").plot(ax, quantity="mmse", label="dense")
    assert legend(ax) == ["sparse", "dense"] == list(curves(ax))
    assert (ax.lines[0].get_color(), ax.lines[0].get_linestyle()) == ("red", "--")
    with pytest.raises(InputError, match="colour"):
        SIGNS.sweep("0:1:3").plot(colour="red")


def test_a_legend_lists_nothing_that_is_hidden_or_absent():
    assert legend(SIGNS.sweep("0:0.4:20", branches=True).plot()) == ["global maximum"]
    diagram = phase_diagram(lambda alpha: Problem.of(["rademacher"] * 2, alpha=alpha), [1, 2])
    assert legend(diagram.plot()) == ["easy", "impossible", "second-order transition"]


def test_a_figure_needs_no_tex(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with matplotlib.rc_context({"text.usetex": True}):
        SIGNS.plot().figure.savefig(image := io.BytesIO(), format="png")
    assert image.getvalue().startswith(b"\x89PNG")


def test_the_command_draws_under_a_backend_that_is_absent(tmp_path):
    (tmp_path / "matplotlibrc").write_text("text.usetex: True")
    words = ["-m", "hjsym", "figure", "--prior", "gaussian", "--model", "symmetric", "--plot", str(tmp_path / "a.pdf")]
    settings = {"MPLBACKEND": "no_such_backend", "MATPLOTLIBRC": str(tmp_path)}
    subprocess.run([sys.executable, *words], env=os.environ | settings, check=True, timeout=100)
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
