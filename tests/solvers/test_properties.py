"""Definition 4.1 for the certified solution, with every tolerance taken from the enclosures."""

from fractions import Fraction

from hypothesis import given, settings
from hypothesis import strategies as st

from hjsym import Problem, prior

few = settings(max_examples=12)


def rationals(low, high):
    return st.fractions(low, high, max_denominator=20)


@st.composite
def discrete(draw):
    values = draw(st.lists(rationals(-1, 1), min_size=1, max_size=3, unique=True))
    counts = [draw(st.integers(1, 20)) for _ in values]
    return prior({value: Fraction(count, sum(counts)) for value, count in zip(values, counts, strict=True)})


priors = st.sampled_from(["spherical", "rademacher", "sparse_rademacher(1/20)", "gauss_bernoulli(1/3)"]) | discrete()
alphas = rationals(Fraction(1, 4), 4)
problems = st.builds(Problem.nonsymmetric, priors, priors, alpha=alphas)
times = rationals(0, 3) | rationals(0, 200)
fields = st.tuples(*[st.just(Fraction(0)) | rationals(0, 2)] * 2)


def ends(enclosure):
    assert enclosure.certified  # a wide enclosure would satisfy any inequality
    value, radius = Fraction(enclosure.value_text), Fraction(enclosure.radius_text)
    return value - radius, value + radius


def f(problem, t, h):
    return ends(problem.solve(t, h, digits=14).enclosure)


def moved(h, step, times=1):
    return tuple(a + times * b for a, b in zip(h, step, strict=True))


@few
@given(priors, priors, rationals(Fraction(1, 2), 2), fields)
def test_initial_condition(x, y, root, h):
    low, high = f(Problem.nonsymmetric(x, y, alpha=root**2), 0, h)
    first, second = ends(prior(x).psi(h[0])), ends(prior(y).psi(h[1]))
    assert low <= root * first[1] + second[1] / root and root * first[0] + second[0] / root <= high


@few
@given(problems, times, fields)
def test_equation(problem, t, h):
    """f is convex in t, so H(∇f) must lie between its difference quotients."""
    step = Fraction(1, 10**5)
    middle = problem.solve(t + step, h, digits=14)
    (low, high), before, after = ends(middle.enclosure), f(problem, t, h), f(problem, t + 2 * step, h)
    (box,) = middle.maximisers
    least, most = (Fraction(str(box[0][side])) * Fraction(str(box[1][side])) for side in (0, 1))
    assert (low - before[1]) / step <= most and least <= (after[1] - low) / step
    assert high - low < step**2 * 1000


@few
@given(problems, times, fields, rationals(0, 1), fields)
def test_solution_is_nondecreasing(problem, t, h, wait, step):
    assert f(problem, t, h)[0] <= f(problem, t + wait, moved(h, step))[1]


@few
@given(problems, times, fields, fields, fields)
def test_partial_convexity(problem, t, h, first, second):
    """(4.4) for any two steps into the orthant, which include λeᵢ and λeⱼ."""
    corners = [f(problem, t, point) for point in (h, moved(h, first), moved(h, second), moved(moved(h, first), second))]
    assert corners[1][0] + corners[2][0] <= corners[0][1] + corners[3][1]


@settings(max_examples=4)
@given(problems, rationals(Fraction(1, 4), 6), fields)
def test_the_literal_sup_inf_agrees(problem, t, h):
    low, high = f(problem, t, h)
    literal = Fraction(str(problem.solve(t, h, digits=8, method="mpmath").f))
    assert low * (1 - Fraction("1e-7")) <= literal <= high * (1 + Fraction("1e-7"))


@few
@given(problems, st.integers(-30, 18), st.tuples(*[st.none() | st.integers(-30, 18)] * 2))
def test_every_scale_is_certified_and_lies_between_its_bounds(problem, time, sizes):
    """ψ(h) ≤ f ≤ h·ρ + tH(ρ), and fewer digits give an enclosure of the same number."""
    t, h = Fraction(10) ** time, [0 if size is None else Fraction(10) ** size for size in sizes]
    (low, high), rough = f(problem, t, h), problem.solve(t, h, digits=3)
    assert rough.details.is_complete and rough.mutual_information >= 0 and f(problem, 0, h)[0] <= high
    assert ends(rough.enclosure)[0] <= high and low <= ends(rough.enclosure)[1]


@few
@given(priors, priors, alphas, times, fields)
def test_exchanging_the_signals_changes_nothing(x, y, alpha, t, h):
    one = f(Problem.nonsymmetric(x, y, alpha=alpha), t, h)
    other = f(Problem.nonsymmetric(y, x, alpha=1 / alpha), t, h[::-1])
    assert one[0] <= other[1] and other[0] <= one[1]
