"""The front door to the numbers: declare a problem once, then solve it, sweep it or find its thresholds."""

import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import islice
from typing import TYPE_CHECKING, Any, Self

from hjsym.equation.equation import Equation, Initial, Separable, Weight
from hjsym.equation.hamiltonian import MAX_DIMENSION, Hamiltonian
from hjsym.errors import InputError, LimitError, shown
from hjsym.numeric.exact import Typed, is_ordered, one_per_axis, positive
from hjsym.priors.scalar import Prior

if TYPE_CHECKING:
    from hjsym.model import Model
    from hjsym.results.solution import Solution
    from hjsym.results.sweep import Sweep
    from hjsym.results.thresholds import Thresholds
    from hjsym.support.files import PathLike


class Problem(Equation):
    """A Hamilton–Jacobi equation ∂f/∂t = H(∇f) with its initial condition ψ."""

    @classmethod
    def nonsymmetric(cls, x: str | Prior, y: str | Prior | None = None, *, alpha: Typed = 1) -> Self:
        """The paper's model: H = p₁p₂ and ψ(h) = √α ψ_X(h₁) + ψ_Y(h₂)/√α, with α = m/n.

        For dependent entries give `"joint((x, y):weight, …)"` as the only prior.
        """
        return cls.of([x] if y is None else [x, y], alpha=alpha)

    @classmethod
    def of(
        cls,
        priors: Sequence[str | Prior] = (),
        *,
        alpha: Typed | None = None,
        weights: Sequence[Typed] | None = None,
        hamiltonian: str | None = None,
        psi: str | Callable[..., Any] | None = None,
        model: "Model | PathLike | None" = None,
    ) -> Self:
        """Any problem. ψ is Σ wᵢ ψ_{Pᵢ}(hᵢ) for `priors`, or else `psi`: a formula in h1, h2, … or a callable.

        H is `hamiltonian`, a polynomial in p1, p2, …, or comes with the weights from the channels of `model`.
        By default it is the product of the pᵢ.
        """
        listed: list[Any] = list(islice(priors, MAX_DIMENSION + 1)) if is_ordered(priors) else [priors]
        given = {"a prior": listed or None, "alpha": alpha, "weights": weights, "model": model}
        _refuse_clashes(given | {"hamiltonian": hamiltonian, "psi": psi})
        if psi is not None:
            from hjsym.equation.custom.user_psi import from_psi

            return cls(*from_psi(psi, hamiltonian))
        ratio = Fraction(1) if alpha is None else positive(alpha, name="alpha")
        is_joint = any(isinstance(spec, str) and re.match(r"\s*joint\b", spec, re.IGNORECASE) for spec in listed)
        dimension = 2 if is_joint else len(listed)
        _check_count(dimension, hamiltonian is None and model is None, alpha is not None and model is None)
        scales = _weights(weights, dimension, ratio)
        if model is not None:
            from hjsym.equation.from_model import from_model

            nonlinearity, scales = from_model(model, dimension, scales, has_ratio=alpha is not None)
        else:
            nonlinearity = _hamiltonian(hamiltonian, dimension)
        return cls(nonlinearity, _joint(listed, scales) if is_joint else _separable(listed, scales))

    def solve(self, t: Typed | None = None, h: Any = None, *, digits: int = 15, **options: Any) -> "Solution":
        """f(t, h) to `digits` significant digits, with a rigorous radius.

        `method="mpmath"` evaluates the sup–inf literally. `lam` or `delta` may stand for t, and `snr` for h.
        """
        from hjsym.results.solve import solve

        return solve(self, t, h, digits=digits, **options)

    def sweep(self, t: Any, h: Any = None, **options: Any) -> "Sweep":
        """f in float64, where t and each entry of h broadcast."""
        from hjsym.results.run_sweep import sweep

        return sweep(self, t, h, **options)

    def thresholds(self, h: Any = None, *, digits: int = 15) -> "Thresholds":
        """Every transition, spinodal and instability in t, in increasing order."""
        from hjsym.results.thresholds import thresholds

        return thresholds(self, h, digits=digits)

    def __repr__(self) -> str:
        return f"Problem.of({', '.join(f'{key}={value!r}' for key, value in self.record().items())})"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Hypothesis and IPython would otherwise print every field."""
        printer.text(repr(self))


def _refuse_clashes(given: dict[str, Any]) -> None:
    clashes = {
        ("psi", "a prior"): "each of them fixes ψ",
        ("psi", "weights"): "weights multiply priors",
        ("psi", "alpha"): "alpha sets the weights of priors",
        ("psi", "model"): "a model takes a prior for each signal",
        ("hamiltonian", "model"): "a model brings its own H",
        ("hamiltonian", "alpha"): "with your own H the weights are set by weights",
        ("weights", "alpha"): "alpha stands for the weights √α and 1/√α",
    }
    for (first, second), reason in clashes.items():
        if given[first] is not None and given[second] is not None:
            raise InputError(f"{first} and {second} do not go together, since {reason}; leave one of them out")


def _check_count(count: int, is_product: bool, needs_two: bool) -> None:
    if count > MAX_DIMENSION:
        raise LimitError(f"there are too many priors; give at most {MAX_DIMENSION}")
    if count < 1 + is_product or (needs_two and count != 2):
        others = "or priors or a formula for ψ together with a hamiltonian"
        raise InputError(f"got {count} prior{'s' * (count != 1)}; give one for X and one for Y, one joint(…), {others}")


def _weights(weights: Sequence[Typed] | None, dimension: int, ratio: Fraction) -> tuple[Weight, ...] | None:
    if weights is not None:
        entries = one_per_axis(weights, dimension, name="weights")
        return tuple(Weight.read(entry, name=f"weight {axis}") for axis, entry in enumerate(entries, 1))
    if ratio != 1 and dimension != 2:
        raise InputError(f"alpha is the ratio of two sizes, but there are {dimension} priors; give weights instead")
    return None if ratio == 1 else (Weight(ratio), Weight(1 / ratio))


def _hamiltonian(text: str | None, dimension: int) -> Hamiltonian:
    if text is None:
        return Hamiltonian.product(dimension)
    from hjsym.equation.read_hamiltonian import axes_used, read_hamiltonian
    from hjsym.syntax.parser import parse_expression

    node = parse_expression(text)
    if (used := axes_used(node, "p")) > dimension:
        raise InputError(f"hamiltonian={shown(text)} has {used} axes but ψ has {dimension}; give a prior for each")
    return read_hamiltonian(node, dimension)


def _separable(priors: list[Any], weights: tuple[Weight, ...] | None) -> Initial:
    from hjsym.priors import prior

    read = [(each, each.label) for each in map(prior, priors)]
    shared = tuple(read[read.index(each)][0] for each in read)  # a repeated prior builds its tables once
    return Separable(shared, weights or (Weight(Fraction(1)),) * len(priors))


def _joint(priors: list[Any], weights: tuple[Weight, ...] | None) -> Initial:
    from hjsym.equation.joint import Joint

    if len(priors) != 1:
        raise InputError(f"joint(…) is the law of both X and Y, but there are {len(priors)} priors; give it alone")
    if any(weight.square != 1 for weight in weights or ()):
        raise InputError("joint(…) pairs the entries of X and Y, which needs m = n; leave alpha and the weights at 1")
    return Joint.read(priors[0])
