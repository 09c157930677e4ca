from fractions import Fraction

import pytest

from hjsym import InputError, prior

THREE = prior("discrete(-1:1/4, 0:1/4, 1/2:1/2)")


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("Sparse-Rademacher(p=0.5)", "discrete(-1:1/4, 0:1/2, 1:1/4)"),
        ("scale(shift(bernoulli(1/2), −1/2), 2)", "rademacher"),
        ("gauss_bernoulli(1 - 2^-2)", "mixture(0:1/4, gaussian:3/4)"),
        ("discrete(1:1/3, 1.0:1/3, 0:1/3, 7:0)", "bernoulli(2/3)"),
        ("shift(scale(gaussian, -3), 1)", "gaussian(1, 9)"),
        ("uniform(2, 2)", "discrete(2:1)"),
    ],
)
def test_spellings_of_one_law(text, same):
    assert prior(text) == prior(same) == prior(str(prior(text)))


def test_mapping_reads_floats_as_decimals():
    assert prior({0.1: 0.3, "1/3": 0.7}).atoms == (
        (Fraction(1, 10), Fraction(3, 10)),
        (Fraction(1, 3), Fraction(7, 10)),
    )


def test_assumption_is_a_bound_on_the_norm():
    inside, outside = (
        ["spherical", "rademacher", "uniform(-1, 1)"],
        ["gaussian", "uniform(0, 2)", "scale(spherical, 2)"],
    )
    assert [prior(text).meets_assumption for text in inside + outside] == [True] * 3 + [False] * 3


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("radamacher", "did you mean 'rademacher'"),
        ("discrete(0:1/2, 1:1/3)", "sum to 5/6"),
        ("discrete(0:3/2, 1:-1/2)", "negative"),
        ("bernoulli(2)", "not a probability"),
        ("bernoulli(1/2", "never closed"),
        ("bernoulli(nan)", "not a finite number"),
        ("bernoulli(9^9^9^9)", "exponent"),
        ("uniform(1, 0)", "wrong order"),
        ("shift(spherical, 1)", "shifted sphere"),
        ("scale(rademacher, sqrt(2))", "not a rational"),
        ("scale(" * 50, "nested"),
        ("", "expected a prior"),
        ("missing.csv", "cannot read"),
        (3, "not a prior"),
    ],
)
def test_bad_priors_are_refused(text, words):
    with pytest.raises(InputError, match=words):
        prior(text)


@pytest.mark.parametrize(
    "content",
    [
        "-1,0.25\n0,0.25\n0.5,0.5\n",
        "\ufeffValue,Weight\r\n\r\n−1,1/4\r\n0,25%\r\n5e-1,.5\r\n,\r\n",
        "My prior\n# fitted\nvalue;weight\n-1;0,25\n0;0,25\n0,5;0,5",
        "probability\tx\n0.25\t-1\n0.25\t0\n0.5\t0.5\n",
        "value,count\n-1,10\n0,10\n0.5,20\n",
        ",value,note,weight\n0,-1,low,0.25\n1,0,,0.25\n2,0.5,high,0.5\n",
        "0.5\n-1\n0\n0.5\n",
    ],
)
def test_files_as_people_save_them(content, tmp_path):
    path = tmp_path / "atoms (1).CSV"
    path.write_bytes(content.encode())
    assert prior(path) == prior(str(path)) == prior(f"csv({path})") == THREE


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "no row of numbers"),
        ("0,0.5\n1,0.4\n", "sum to 0.9"),
        ("0,0.5\n1,half\n", ":2: number"),
        ("0,0.5\n1\n", ":2:"),
        ("value,weight\n0,\n1,\n", ":2: a cell is empty"),
        ("weight\n0.5\n0.5\n", "no values"),
        ("value,weight\n0,0,5\n1,0,5\n", ":2:"),
        ("x,0.5\n1,1\n", ":1: this row"),
        ("1,250;0,5\n0;0,5\n", "two readings"),
    ],
)
def test_bad_files_name_the_line(content, words, tmp_path):
    path = tmp_path / "atoms.csv"
    path.write_text(content)
    with pytest.raises(InputError, match=words):
        prior(path)
