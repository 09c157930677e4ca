"""The one place where an equation meets its solver."""

from collections.abc import Sequence
from fractions import Fraction

from hjsym.equation.equation import Equation, Separable
from hjsym.equation.subgradients import Sheeted
from hjsym.numeric.reals import Real, is_rational
from hjsym.solvers.protocol import Family, Loop, Neutral, Solver


def solver_for(equation: Equation, point: Sequence[Real] = ()) -> Solver:
    """The path for one term and independent priors, the matrix solver for vectors, and else the general solver.

    `point` holds the exact t and h that will be asked for, in case any of them is irrational.
    """
    # Each is imported when it is first needed, which keeps the start of a command short.
    if not (equation.initial.is_rational and is_rational(*point)):
        from hjsym.solvers.irrational import IrrationalSolver

        return IrrationalSolver(equation, solver_for)
    if equation.cone.rank:
        from hjsym.solvers.matrix.matrix_solver import MatrixSolver

        return MatrixSolver(equation, solver_for)
    if isinstance(equation.initial, Sheeted) and equation.initial.is_float64:
        from hjsym.solvers.general.float_solver import FloatSolver

        return FloatSolver(equation)
    if equation.is_monomial:
        from hjsym.solvers.path.path_solver import PathSolver

        return PathSolver(equation)
    if isinstance(equation.initial, Separable) and len(equation.hamiltonian.parts) > 1:
        from hjsym.solvers.sum_solver import SumSolver

        return SumSolver.of(equation, solver_for)
    from hjsym.solvers.general.general_solver import GeneralSolver

    return GeneralSolver(equation)


def loop_for(family: Family, value: Fraction, near: Neutral) -> Loop:
    """What follows the loop that the problem at `value` has near a fold or an instability."""
    from hjsym.solvers.general.general_loops import GeneralCusp, GeneralOnset
    from hjsym.solvers.path.path_loops import PathCusp, PathOnset
    from hjsym.solvers.path.path_solver import PathSolver

    if isinstance(solver_for(family(value)[0]), PathSolver):
        return PathCusp(family, value, near) if near.kind == "fold" else PathOnset(family)
    return (GeneralCusp if near.kind == "fold" else GeneralOnset)(family, value, near)
