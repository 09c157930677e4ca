"""An assumed equality, used as a rule that replaces its longest monomial."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from hjsym.calculus.rewriter.scalars import Scalar
from hjsym.calculus.rewriter.terms import (
    FIXED,
    QUENCHED,
    UNIT,
    Form,
    Link,
    Monomial,
    Term,
    apart,
    bound,
    fresh,
)

Image = dict[tuple[str, int], tuple[int, ...]]
"""Where a match sends the free replica, each mean with its one replica, and each index."""


class Rewrite(NamedTuple):
    """`pattern` equals `replacement` for every value of its probes, and for every draw of its free replica."""

    pattern: Monomial
    replacement: Form

    def apply(self, monomial: Monomial, join: Callable[[Monomial, Sequence[Link]], Term]) -> list[Term] | None:
        wanted = tuple(factor for factor in self.pattern if not factor.is_probe)
        for places, image in _embeddings(wanted, monomial, (), {}):
            rest = tuple(factor for place, factor in enumerate(monomial) if place not in places)
            if self._is_detached(rest, image):
                return [self._splice(rest, image, fresh(monomial), term, join) for term in self.replacement.items()]
        return None

    def _is_detached(self, rest: Monomial, image: Image) -> bool:
        """Each summed index and each mean of the pattern must land on one that nothing else uses."""
        opened = {UNIT, *(factor.indices[0] for factor in self.pattern if factor.is_probe)}
        used = [("index", index) for factor in rest for index in factor.indices] + [("world", f.world) for f in rest]
        used += [("world" if kind == "free" else kind, target[0]) for (kind, _), target in image.items()]
        private = [(kind, target[0]) for (kind, key), target in image.items() if kind == "world" or key not in opened]
        return all(used.count(item) == 1 for item in private if item[0] != "free")

    def _splice(
        self, rest: Monomial, image: Image, offset: int, term: Term, join: Callable[[Monomial, Sequence[Link]], Term]
    ) -> Term:
        world, replica = image.get(("free", FIXED), (FIXED, 0))
        new = bound(apart(term[0], offset), lambda _: (world, replica))
        probes = [factor for factor in self.pattern if factor.is_probe]
        landed = {probe[:3]: image["index", probe.indices[0]][0] for probe in probes}
        links = [(landed[f[:3]], f.indices[0], f.dimension) for f in new if f.is_probe]
        links += [(landed[probe[:3]], landed[probe[:3]], probe.dimension) for probe in probes]
        monomial, dimensions = join(rest + tuple(factor for factor in new if not factor.is_probe), links)
        return monomial, dimensions * term[1]


def rewrite_of(zero: Form, invert: Callable[[Scalar], Scalar]) -> Rewrite | None:
    """The rule that `zero = 0` gives, if one monomial is longer than the others; so rewriting ends."""

    def length(monomial: Monomial) -> tuple[int, list[str]]:
        names = sorted(factor.name for factor in monomial if not factor.is_probe)
        return len(names), names

    def outside(monomial: Monomial) -> set[object]:
        return {factor[:3] if factor.is_probe else "free" for factor in monomial if factor.world == FIXED}

    pattern, *others = sorted(zero, key=length, reverse=True) or [()]
    held = {factor.indices[0] for factor in pattern if not factor.is_probe}
    probes = [factor.indices[0] for factor in pattern if factor.is_probe]
    if not held or not held.issuperset(probes) or len(set(probes) - {UNIT}) < len(probes) - probes.count(UNIT):
        return None
    if any(length(other) == length(pattern) or outside(other) - outside(pattern) for other in others):
        return None
    factor = -invert(zero[pattern])
    return Rewrite(pattern, {other: zero[other] * factor for other in others})


def _embeddings(
    wanted: Monomial, monomial: Monomial, places: tuple[int, ...], image: Image
) -> Iterator[tuple[tuple[int, ...], Image]]:
    if len(places) == len(wanted):
        yield places, image
        return
    source, tried = wanted[len(places)], set()
    owner = ("free" if source.world == FIXED else "world", source.world)
    index = ("index", source.indices[0])
    holder, indices = image.get(owner), image.get(index)
    for place, target in enumerate(monomial):
        if indices not in (None, target.indices) or holder not in (None, target[1:3]) or target.name != source.name:
            continue
        if place not in places and target not in tried and (source.world == FIXED or target.world > QUENCHED):
            tried.add(target)
            extended = {**image, owner: (target.world, target.replica), index: target.indices}
            yield from _embeddings(wanted, monomial, (*places, place), extended)
