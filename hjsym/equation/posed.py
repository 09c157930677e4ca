"""A problem as the user states it, in text that may hold names, and the equation that it stands for."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Self

from hjsym.equation.equation import Initial, Separable, Weight
from hjsym.equation.hamiltonian import MAX_DIMENSION, Hamiltonian
from hjsym.errors import InputError, LimitError, shown
from hjsym.numeric.exact import Typed, is_ordered, one_per_axis, positive, spell
from hjsym.numeric.reals import Real, is_negative, is_rational, simplest
from hjsym.priors.scalar import Prior, prior
from hjsym.priors.spelling import is_file, is_vector
from hjsym.syntax.constants import fraction, names_in, real, substituted, unbound

if TYPE_CHECKING:
    from hjsym.model import Model
    from hjsym.support.files import PathLike

_CLASHES = {
    ("psi", "a prior"): "each of them fixes ψ",
    ("psi", "weights"): "weights multiply priors",
    ("psi", "alpha"): "alpha sets the weights of priors",
    ("psi", "model"): "a model takes a prior for each signal",
    ("hamiltonian", "model"): "a model brings its own H",
    ("hamiltonian", "alpha"): "with your own H the weights are set by weights",
    ("weights", "alpha"): "alpha stands for the weights √α and 1/√α",
}


@dataclass(frozen=True)
class PosedProblem:
    """The arguments of `Problem.of`. `values` fixes parameters of the model."""

    priors: tuple[str | Prior, ...] = ()
    alpha: Typed | None = None
    weights: Sequence[Typed] | None = None
    hamiltonian: str | None = None
    psi: str | Callable[..., Any] | None = None
    model: "Model | PathLike | None" = None
    values: Mapping[str, Real] = field(default_factory=dict)

    def __post_init__(self) -> None:
        given = vars(self) | {"a prior": self.priors or None}
        for (first, second), reason in _CLASHES.items():
            if given[first] is not None and given[second] is not None:
                raise InputError(f"{first} and {second} do not go together, since {reason}; leave one of them out")

    def at(self, values: Mapping[str, Real]) -> Self:
        """The statement with each of these names replaced by its value, wherever it stands."""

        def filled(entry: Any, axis: str = "") -> Any:
            if is_ordered(entry):
                return tuple(map(filled, entry))
            text = spell(entry) if getattr(entry, "free_symbols", None) else entry
            free = {name: value for name, value in values.items() if not (axis and _is_axis(name, axis))}
            return substituted(text, free) if isinstance(text, str) and not is_file(text) else entry

        texts = {key: filled(getattr(self, key)) for key in ("priors", "alpha", "weights")}
        texts |= {"hamiltonian": filled(self.hamiltonian, "p"), "psi": filled(self.psi, "h")}
        in_model = {name: value for name, value in values.items() if name in self._model_names()}
        return replace(self, **texts, values={**self.values, **in_model})

    def holds(self, name: str) -> bool:
        """Whether `name` stands anywhere."""
        return self.at({name: Fraction(0)}) != self.at({name: Fraction(1)})

    def _model_names(self) -> list[str]:
        """The model's parameters that are still free, but for the time and the side channels."""
        if self.model is None:
            return []
        from hjsym.model import Model

        names = Model.load(self.model).parameters
        return [name for name in names if not (name in self.values or name == "t" or _is_axis(name, "h"))]

    @property
    def is_joint(self) -> bool:
        return any(isinstance(spec, str) and re.match(r"\s*joint\b", spec, re.IGNORECASE) for spec in self.priors)

    @property
    def has_vectors(self) -> bool:
        return any(map(_is_vector, self.priors)) and not self.is_joint

    @property
    def dimension(self) -> int:
        """The number of priors, checked against the rest."""
        count = 2 if self.is_joint else len(self.priors)
        if count > MAX_DIMENSION:
            raise LimitError(f"there are too many priors; give at most {MAX_DIMENSION}")
        is_product = self.hamiltonian is None and self.model is None
        if count < 1 + is_product or (self.alpha is not None and self.model is None and count != 2):
            choices = "one for X and one for Y, one joint(…), or priors or a formula for ψ together with a hamiltonian"
            raise InputError(f"got {count} prior{'s' * (count != 1)}; give {choices}")
        return count

    def formula_names(self) -> list[str]:
        """The names in H and in a formula for ψ, but for their axes."""
        return _other_names(self.hamiltonian, "p") + _other_names(self.psi, "h")

    def equation(self) -> tuple[Hamiltonian, Initial]:
        """H and ψ. A name without a value raises `UnboundError`."""
        if names := self.formula_names():
            raise unbound(names)
        if self.psi is not None:
            from hjsym.equation.custom.user_psi import from_psi

            return from_psi(self.psi, self.hamiltonian)
        dimension = self.dimension
        weights = self._weights(dimension)
        if self.model is not None:
            from hjsym.equation.from_model import from_model

            has_ratio = self.alpha is not None
            hamiltonian, weights = from_model(self.model, dimension, weights, has_ratio=has_ratio, values=self.values)
        else:
            hamiltonian = _hamiltonian(self.hamiltonian, dimension)
        if self.has_vectors:
            return hamiltonian, _vectors(self.priors, weights, hamiltonian)
        return hamiltonian, _joint(self.priors, weights) if self.is_joint else _separable(self.priors, weights)

    def _weights(self, dimension: int) -> tuple[Weight, ...] | None:
        if self.weights is not None:
            entries = one_per_axis(self.weights, dimension, name="weights")
            return tuple(_weight(entry, f"weight {axis}") for axis, entry in enumerate(entries, 1))
        ratio = Fraction(1) if self.alpha is None else positive(fraction(self.alpha, name="alpha"), name="alpha")
        if ratio != 1 and dimension != 2:
            raise InputError(f"alpha is the ratio of two sizes, but there are {dimension} priors; give weights instead")
        return None if ratio == 1 else (Weight(ratio), Weight(1 / ratio))

    def record(self) -> dict[str, Any]:
        """What was given, as text."""

        def text(entry: Any) -> Any:
            return list(map(text, entry)) if is_ordered(entry) else str(getattr(entry, "name", entry))

        given = {key: text(entry) for key, entry in vars(self).items() if key != "values" and entry not in (None, ())}
        return given | ({"values": {name: spell(value) for name, value in self.values.items()}} if self.values else {})


def _weight(given: Typed, name: str) -> Weight:
    try:
        return Weight.read(given, name=name)
    except InputError:  # it is neither a plain number nor a plain root, so read it as a formula
        value = real(given, name=name)
    if not value or is_negative(value) or not is_rational(square := simplest(value**2)):
        raise InputError(f"{name}={spell(value)} is not positive with a rational square; give one such as 2 or sqrt(2)")
    return Weight(square)


def _is_axis(name: str, letter: str) -> bool:
    return bool(re.fullmatch(rf"{letter}\d*", name))


def _other_names(text: Any, letter: str) -> list[str]:
    if not isinstance(text, str):
        return []
    from hjsym.syntax.parser import parse_expression

    return sorted(name for name in names_in(parse_expression(text)) if not _is_axis(name, letter))


def _hamiltonian(text: str | None, dimension: int) -> Hamiltonian:
    if text is None:
        return Hamiltonian.product(dimension)
    from hjsym.equation.read_hamiltonian import axes_used, read_hamiltonian
    from hjsym.syntax.parser import parse_expression

    node = parse_expression(text)
    if (used := axes_used(node, "p")) > dimension:
        raise InputError(f"hamiltonian={shown(text)} has {used} axes but ψ has {dimension}; give a prior for each")
    return read_hamiltonian(node, dimension)


def _separable(priors: Sequence[Any], weights: tuple[Weight, ...] | None) -> Initial:
    read = [(each, each.label) for each in map(prior, priors)]
    shared = tuple(read[read.index(each)][0] for each in read)  # a repeated prior builds its tables once
    return Separable(shared, weights or (Weight(Fraction(1)),) * len(priors))


def _is_vector(given: Any) -> bool:
    if isinstance(given, Mapping):
        return any(map(is_ordered, given))
    return is_vector(given) if isinstance(given, str) else hasattr(given, "blocks")


def _vectors(priors: Sequence[Any], weights: tuple[Weight, ...] | None, hamiltonian: Hamiltonian) -> Initial:
    from hjsym.equation.vectors import Vectors
    from hjsym.priors.vector import vector_spelling

    read = [vector_spelling.prior(each) for each in priors]
    for each in read:
        if isinstance(each, Prior) and not each.is_rational:
            raise InputError(f"{shown(str(each))} has irrational numbers, which priors on vectors cannot; round them")
    return Vectors.of(read, weights or (Weight(Fraction(1)),) * len(priors), hamiltonian)


def _joint(priors: Sequence[Any], weights: tuple[Weight, ...] | None) -> Initial:
    from hjsym.equation.joint import Joint

    if len(priors) != 1:
        raise InputError(f"joint(…) is the law of both X and Y, but there are {len(priors)} priors; give it alone")
    if any(weight.square != 1 for weight in weights or ()):
        raise InputError("joint(…) pairs the entries of X and Y, which needs m = n; leave alpha and the weights at 1")
    return Joint.read(priors[0])
