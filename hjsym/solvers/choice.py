"""The one place where an equation meets its solver."""

from collections.abc import Sequence

from hjsym.equation.equation import Equation
from hjsym.numeric.reals import Real, is_rational
from hjsym.solvers.protocol import Solver


def solver_for(equation: Equation, point: Sequence[Real] = ()) -> Solver:
    """The path for independent priors and an H of one term, and otherwise the general solver.

    `point` holds the exact t and h that will be asked for, in case any of them is irrational.
    """
    # Each is imported when it is first needed, which keeps the start of a command short.
    if not (equation.initial.is_rational and is_rational(*point)):
        from hjsym.solvers.irrational import IrrationalSolver

        return IrrationalSolver(equation, solver_for)
    if equation.is_monomial:
        from hjsym.solvers.path.path_solver import PathSolver

        return PathSolver(equation)
    from hjsym.solvers.general.general_solver import GeneralSolver

    return GeneralSolver(equation)
