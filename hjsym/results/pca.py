"""What principal component analysis reaches in a matrix problem."""

import numpy as np

from hjsym.equation.equation import Equation, Separable, Weight
from hjsym.equation.information import FloatMeasures
from hjsym.numeric.arrays import Floats
from hjsym.priors.law import ONE, ZERO, Law, Piece
from hjsym.priors.scalar import Prior
from hjsym.solvers.choice import solver_for


def pca_mmse(equation: Equation, t: Floats) -> Floats | None:
    """The error per entry of the best multiple of the top singular vectors; None unless H is p₁p₂ or p₁².

    Their overlap with the signals depends on the second moments alone, and for Gaussian signals no estimate is
    better. So this is the MMSE at h = 0 for centred Gaussian priors with the same second moments.
    """
    initial, hamiltonian = equation.initial, equation.hamiltonian
    squares, powers = initial.moments(2), [powers for powers, _ in hamiltonian.terms]
    if not squares or powers not in ([(2,)], [(1, 1)]):
        return None
    weights = initial.weights if isinstance(initial, Separable) else (Weight(ONE),) * len(squares)
    priors = tuple(Prior(Law((Piece(ZERO, variance),))) for variance in squares)
    gaussian, h = Equation(hamiltonian, Separable(priors, weights)), [np.zeros(1)] * len(squares)
    with np.errstate(all="ignore"):
        f, z = solver_for(gaussian).sweep(t.ravel(), h)
    errors: Floats = FloatMeasures(gaussian, t.ravel(), h, f, list(z)).error(hamiltonian)
    return errors.reshape(t.shape)
