"""Strategies for priors on vectors, positive semidefinite matrices, and the problems that they make."""

from fractions import Fraction

import numpy as np
from hypothesis import strategies as st

from hjsym.numeric.exact import Typed, whole
from hjsym.priors.vector.fields import spelled
from hjsym.priors.vector.mixture import MAX_SPAN, Matrix, frozen
from hjsym.priors.vector.vector_prior import VectorPrior
from hjsym.priors.vector.vector_spelling import read_vector
from hjsym.problem import Problem

_ENTRIES = st.sampled_from([Fraction(text) for text in ("0", "1", "-1", "1/2", "-1/2", "1/4")])
_FACTORS = st.sampled_from(["rademacher", "gaussian", "bernoulli(1/2)", "sparse_rademacher(1/4)", "gaussian(1/2, 1)"])


def _rank(rank: Typed) -> int:
    return whole(rank, name="rank", most=MAX_SPAN)


def matrices(rank: Typed = 2) -> st.SearchStrategy[Matrix]:
    """Positive semidefinite matrices as rows of fractions. Many are singular, and they shrink to 0."""
    size = _rank(rank)
    vectors = st.lists(st.tuples(*[_ENTRIES] * size), max_size=size)
    return vectors.map(lambda drawn: frozen(sum((np.outer(v, v) for v in drawn), np.full((size, size), Fraction(0)))))


def vector_priors(rank: Typed = 2) -> st.SearchStrategy[VectorPrior]:
    """Gaussians, products, atoms and communities, centred or not."""
    size = _rank(rank)

    def discrete(counts: dict[tuple[Fraction, ...], int]) -> str:
        atoms = (f"({','.join(map(str, atom))},):{count}/{sum(counts.values())}" for atom, count in counts.items())
        return f"discrete({', '.join(atoms)})"

    shares = st.tuples(*[st.integers(1, 4)] * size).map(lambda counts: ",".join(f"{n}/{sum(counts)}" for n in counts))
    families = [
        matrices(size).map(lambda covariance: f"gaussian({spelled(covariance)})"),
        st.tuples(*[_FACTORS] * size).map(lambda factors: f"product({', '.join(factors)})"),
        st.dictionaries(st.tuples(*[_ENTRIES] * size), st.integers(1, 9), min_size=1, max_size=4).map(discrete),
        *[shares.map("communities({})".format)] * (size > 1),
    ]
    return st.one_of(families).map(read_vector)


def vector_problems(rank: Typed = 2) -> st.SearchStrategy[Problem]:
    """The symmetric model, and the nonsymmetric one at a few ratios α."""
    drawn, ratios = vector_priors(rank), st.sampled_from(["1", "2", "1/3"])
    symmetric = drawn.map(lambda prior: Problem.of([prior], model="symmetric"))
    return symmetric | st.builds(Problem.nonsymmetric, drawn, drawn, alpha=ratios)
