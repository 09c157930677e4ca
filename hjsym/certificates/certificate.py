"""A proved claim with its evidence, as a proof to read and as a record to store."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

from hjsym.calculus.rewriter import Kernel
from hjsym.model import Model
from hjsym.model.shapes import shape
from hjsym.support.files import PathLike, write_text
from hjsym.syntax import tree
from hjsym.syntax.printer import to_text
from hjsym.syntax.tree import Claim, Node

FORMAT, VERSION = "hjsym certificates", 1

ZERO = tree.Number(Fraction(0))


class _Step(NamedTuple):
    """Where `cases` hold, `gap` is the sum of `terms`."""

    cases: list[Claim]
    gap: Node
    terms: tuple[Node, ...]

    def rows(self) -> Iterator[tuple[str, Node]]:
        return zip(["=", *"+" * len(self.terms)], self.terms, strict=False)


@dataclass(frozen=True, repr=False)
class Certificate:
    """`evidence` has one expression for each of the kernel's goals, equal to its gap and visibly nonnegative.

    It is empty for an identity, and for an inequality whose gaps are visibly nonnegative as they are written.
    """

    claim: Claim
    model: Model
    real: tuple[str, ...] = ()
    evidence: tuple[Node, ...] = ()
    label: str = ""

    def __repr__(self) -> str:
        return f"<Certificate of {to_text(self.claim)}>"

    def __str__(self) -> str:
        return self.text()

    def text(self) -> str:
        """The proof, with one term a line."""
        lines = []
        for step in self._steps():
            rows = [f"  {sign} {to_text(term)}" for sign, term in step.rows()]
            lines += [f"Where {' and '.join(map(to_text, step.cases))}:"] * bool(step.cases)
            lines += ["  " * bool(step.cases) + row for row in (to_text(step.gap), *rows, "  >= 0")]
        return "\n".join([*lines, *self._reasons(to_text)])

    def latex(self) -> str:
        """The proof as text and align* displays, for a document that loads amsmath and amssymb."""
        from hjsym.latex import to_latex

        write, lines = partial(to_latex, ranks=self.model.ranks), list[str]()
        for step in self._steps():
            rows = [rf"&\quad {sign} {write(term)}" for sign, term in step.rows()]
            body = " \\\\\n".join([f"& {write(step.gap)}", *rows])
            lines += [f"Where {' and '.join(f'${write(case)}$' for case in step.cases)},"] * bool(step.cases)
            lines += [r"\begin{align*}", rf"{body} \geq 0.", r"\end{align*}"]
        return "\n".join([*lines, *self._reasons(lambda node: f"${write(node)}$")])

    def record(self) -> dict[str, Any]:
        """The entry of a certificate file: all that the kernel needs, as text."""
        return {
            "label": self.label,
            "claim": to_text(self.claim),
            "real": list(self.real),
            "evidence": [to_text(node) for node in self.evidence],
            "model_name": self.model.name,
            "model": dict(self.model.declaration),
        }

    def save(self, path: PathLike) -> None:
        save([self], path)

    def _steps(self) -> list[_Step]:
        goals = [] if self.claim.relation == "=" else Kernel(self.model, self.real).goals(self.claim)
        steps = []
        for place, goal in enumerate(goals):
            facts = (plainly(fact, self.model) for fact in goal.facts if not all(fact in g.facts for g in goals))
            cases = [Claim(f.body, "<=", ZERO) if isinstance(f, tree.Neg) else Claim(f, ">=", ZERO) for f in facts]
            gap = plainly(goal.gap, self.model)
            node = self.evidence[place] if self.evidence else gap
            terms = node.terms if isinstance(node, tree.Add) and not _is_determinant(node) else (node,)
            steps.append(_Step(cases, gap, () if to_text(node) == to_text(gap) else terms))
        return steps

    def _reasons(self, write: Callable[[Node], str]) -> Iterator[str]:
        """What a reader needs besides the displays."""
        steps = self._steps()
        if len(steps) > 1 and not steps[0].cases:
            yield "The last display compares squares, and the others give the signs that this needs."
        rules = "integration by parts, " + "Nishimori, " * self.model.planted + "replica symmetry"
        if not steps:
            yield f"Both sides have the same normal form ({rules})."
        elif any(step.terms for step in steps):
            yield f"Each equality holds in normal form ({rules})."
        if any(map(_is_determinant, (part for node in self.evidence for part in tree.walk(node)))):
            yield "A product of two averages less a squared average is nonnegative by Cauchy-Schwarz."
        if steps and any(map(_is_mean_modulus, tree.walk(self.claim))):
            yield "Jensen and Cauchy-Schwarz bound each average of an absolute value, which gives the displays."
        if any(_bounds_energy(term) for step in steps for term in step.terms or [step.gap]):
            yield "By Jensen, the mean of log Z lies between 0 and half the sum of snr times mean squared signal."
        if self.model.assume:
            yield f"The model assumes {', '.join(map(write, self.model.assume))}."


def _is_determinant(node: Node) -> bool:
    match node:
        case tree.Add((tree.Mul((tree.Mean() | tree.Bracket(), _)), tree.Neg(tree.Pow()))):
            return True
    return False


def _is_mean_modulus(node: Node) -> bool:
    if not isinstance(node, tree.Bracket | tree.Mean):
        return False
    factors = node.body.factors if isinstance(node.body, tree.Mul) else [node.body]
    return all(isinstance(factor, tree.Norm) for factor in factors)


def _bounds_energy(node: Node) -> bool:
    """Whether the free energy stands in it under no power and no derivative."""
    if isinstance(node, tree.Add | tree.Neg | tree.Mul | tree.Mean):
        return any(map(_bounds_energy, tree.children(node)))
    return isinstance(node, tree.Name) and node.name in ("F", "Fbar")


def plainly(node: Node, model: Model) -> Node:
    """`node` with x for the one entry of a tensor x that has no other, which the kernel writes as a sum."""
    match node:
        case tree.Sum(tree.Component(tree.Name() as name, inner), outer) if inner == outer:
            if model.unit_dimensions.issuperset(shape(name, model)):
                return name
    return tree.map_children(node, lambda child: plainly(child, model))


def save(certificates: Iterable[Certificate], path: PathLike) -> None:
    """Write one file for `hjsym replay`, whole or not at all."""
    document = {"format": FORMAT, "version": VERSION, "certificates": [each.record() for each in certificates]}
    write_text(path, json.dumps(document, indent=2, ensure_ascii=False) + "\n")
