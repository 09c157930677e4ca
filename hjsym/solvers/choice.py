"""The one place where an equation meets its solver."""

from hjsym.equation.equation import Equation
from hjsym.solvers.protocol import Solver


def solver_for(equation: Equation) -> Solver:
    """The path for independent priors and an H of one term, and otherwise the general solver."""
    # Each is imported when it is first needed, which keeps the start of a command short.
    if equation.is_monomial:
        from hjsym.solvers.path.path_solver import PathSolver

        return PathSolver(equation)
    from hjsym.solvers.general.general_solver import GeneralSolver

    return GeneralSolver(equation)
