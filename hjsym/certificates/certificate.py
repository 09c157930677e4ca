"""A proved claim with its evidence, as a proof to read and as a record to store."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from hjsym.calculus.kernel import Kernel
from hjsym.files import PathLike, write_text
from hjsym.model import Model
from hjsym.model.shapes import shape
from hjsym.syntax import tree
from hjsym.syntax.printer import to_text
from hjsym.syntax.tree import Claim, Node

FORMAT, VERSION = "hjsym certificates", 1

_IDENTITY = "Both sides have the same normal form."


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
        if self.claim.relation == "=":
            return _IDENTITY
        lines = []
        for gap, cases, terms in self._steps():
            lines += [f"where {' and '.join(f'{to_text(case)} >= 0' for case in cases)}:"] * bool(cases)
            rows = [f"  {'+' if place else '='} {to_text(term)}" for place, term in enumerate(terms)]
            lines += ["  " * bool(cases) + row for row in (to_text(gap), *rows, "  >= 0")]
        return "\n".join(lines)

    def latex(self) -> str:
        """The proof as text and align* displays, for a document that loads amsmath and amssymb."""
        from hjsym.syntax.latex import to_latex

        if self.claim.relation == "=":
            return _IDENTITY
        lines, ranks = [], self.model.ranks
        for gap, cases, terms in self._steps():
            conditions = " and ".join(rf"${to_latex(case, ranks)} \geq 0$" for case in cases)
            rows = [rf"&\quad {'+' if place else '='} {to_latex(term, ranks)}" for place, term in enumerate(terms)]
            body = " \\\\\n".join([f"& {to_latex(gap, ranks)}", *rows])
            lines += [f"Where {conditions},"] * bool(cases) + [r"\begin{align*}", rf"{body} \geq 0.", r"\end{align*}"]
        return "\n".join(lines)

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

    def _steps(self) -> Iterator[tuple[Node, list[Node], tuple[Node, ...]]]:
        """Each goal's gap, with the signs that set its case apart from the others and the terms of its evidence."""
        goals = Kernel(self.model, self.real).goals(self.claim)
        for place, goal in enumerate(goals):
            cases = [plainly(fact, self.model) for fact in goal.facts if not all(fact in g.facts for g in goals)]
            gap = plainly(goal.gap, self.model)
            node = self.evidence[place] if self.evidence else gap
            yield gap, cases, () if node == gap else node.terms if isinstance(node, tree.Add) else (node,)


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
