import numpy as np
import pytest

from hjsym import InputError, Problem, weak

PROBLEM = Problem.nonsymmetric("spherical", "spherical")
LINEAR = weak.Formulas("p1*p2", "h1 + h2")
AXES = np.linspace(0, 1, 10), np.linspace(0, 2, 15), np.linspace(0, 1, 13)
T, H1, H2 = np.meshgrid(*AXES, indexing="ij")


def grid(values):
    return weak.Grid(AXES[0], AXES[1:], values)


def table(values, digits=17, mark=","):
    rows = zip(T.flat, H1.flat, H2.flat, values.flat, strict=True)
    return "\n".join([mark.join(["t", "h1", "h2", "f"]), *(mark.join(f"{x:.{digits}g}" for x in row) for row in rows)])


def test_the_hopf_solution_on_a_grid_has_every_property():
    weak.check(PROBLEM, grid(PROBLEM.sweep(T, (H1, H2)).f), examples=100).require()


def test_uneven_axes_are_tested_as_they_are():
    axes = [axis**2 for axis in AXES]
    t, *h = np.meshgrid(*axes, indexing="ij")
    weak.check(PROBLEM, weak.Grid(axes[0], axes[1:], PROBLEM.sweep(t, h).f), only=weak.DEFINITION).require()


@pytest.mark.parametrize(
    ("values", "refuted"),
    [
        (H1 + H2 + T + 1e-9, ["initial"]),
        (H1 + H2 + 1.000001 * T, ["equation"]),
        (np.maximum(H1 + H2 + T, 4 * T - 2 * (H1 + H2)), ["monotone"]),
        (np.maximum(H1 + H2 + T, np.minimum(2 * (H1 + H2) + 4 * T - 2, 2)), ["partial_convexity"]),
        (H1 + H2 + T + 1e-9 * (np.arange(T.size) == 1000).reshape(T.shape), ["partial_convexity"]),
    ],
)
def test_each_condition_is_judged_alone(values, refuted):
    assert weak.check(LINEAR, grid(values)).refuted == refuted


def test_what_a_grid_cannot_show_is_undecided():
    report = weak.check(LINEAR, weak.Grid(1, AXES[1:], (H1 + H2 + T)[-1:]))
    assert [finding.label for finding in report if finding.verdict == "undecided"] == ["equation", "initial"]


@pytest.mark.parametrize(
    "text",
    [
        table(H1 + H2 + T),
        table(H1 + H2 + T, digits=5),
        "\ufeffA title\r\n\r\n" + table(H1 + H2 + T, mark=";").upper().replace(".", ",").replace("\n", "\r\n"),
    ],
    ids=["plain", "rounded", "spreadsheet"],
)
def test_a_file_is_read_with_its_rounding(cli, tmp_path, text):
    (path := tmp_path / "grid.csv").write_bytes(text.encode())
    assert cli("properties", "--psi", "h1 + h2", "--candidate", path, "--examples", 50).status == 0
    assert cli("properties", "--psi", "h1 + 1.01*h2", "--candidate", path, "--only", "initial").status == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,0,0", "no header"),
        ("t,h1,f\n", "no rows"),
        ("t,h1,f\n0,0,0\n0,1,x", "grid.csv:3: cannot read '0,1,x'"),
        ("t,h1,f\n0,0,0,5", "grid.csv:2"),
        ("t,h1,f\n0,0,0\n1,1,2", "2 rows for a 2 × 2 grid"),
        ("t,h1,f\n0,0,nan", "grid.csv:2.*finite"),
        ("t,h1,f\n0,-1,0", "h1=.* is no axis"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, message):
    (path := tmp_path / "grid.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        weak.Grid.read(path)


def frozen(problem, count=41):
    """f = ψ at every time, which misses the equation by H(∇ψ) < 1."""
    axis = np.linspace(0, 2, count)
    _, *h = np.meshgrid(axis, axis, axis, indexing="ij")
    return axis, problem.sweep(0, h).f


def test_a_tolerance_as_large_as_h_is_undecided_and_its_remedy_settles_it():
    axis, values = frozen(PROBLEM)
    grid = weak.Grid(axis, [axis, axis], values)
    result = weak.check(PROBLEM, grid, tolerance=0.01, only="equation")["equation"]
    assert result.verdict == "undecided" and "would settle it" in result.note
    assert weak.check(PROBLEM, grid, tolerance=0.01, only="semigroup")["semigroup"].verdict == "undecided"
    assert weak.check(PROBLEM, grid, tolerance=result.note.split()[-1], only="equation").refuted == ["equation"]


def test_a_gentle_concavity_shows_over_long_strides():
    assert weak.check(LINEAR, grid(H1 + H2 + T - H1**2 / 10), tolerance=0.003, only="partial_convexity").refuted


def test_a_jump_between_nodes_has_not_held():
    assert weak.check(LINEAR, grid(H1 + H2 + T + (H1 > 1)), only="lipschitz")["lipschitz"].verdict == "undecided"


def test_a_solution_below_the_rounding_of_a_function_is_undecided():
    tiny = Problem.of(["spherical"] * 2, weights=["1e-12"] * 2)
    report = weak.check(tiny, lambda t, a, b: 0.0, only=weak.DEFINITION, examples=20)
    assert set(report.verdicts.values()) == {"undecided"}
