"""Functions of random things that are not polynomials, each as ports on a hub. Only their arguments are looked into."""

from collections.abc import Sequence
from itertools import permutations

from .coefficients import ONE
from .formulas import MEMBERS, PURE, Formula, kinds, parts, respelt, words
from .measure import Function, Measure
from .monomials import FIXED, QUENCHED, Factor, Form, Monomial
from .refusals import Unsupported

MAX_PERMUTED = 3
_HUB = 0
_REPLICAS = ("replica", "replicas")


def opaque(measure: Measure, formula: Formula) -> tuple[Form, Sequence[str]]:
    """A call or a root as a function of the free replicas 0, 1, ..., and the replicas of `formula` that they stand for.

    Its name spells its arguments. Of all ways to number the replicas the least name is taken, so that xi(x.x') and
    xi(x''.x) are one function.
    """
    replicas = words(formula, *_REPLICAS)
    if not kinds(formula) <= PURE:  # an average would bind the truth, were it made a free replica
        replicas = [replica for replica in replicas if replica.isdigit()]
    if any(index.endswith(f":{MEMBERS}") for index in words(formula, "index")) or (
        not kinds(formula) <= PURE and set(words(formula, *_REPLICAS)) - {*replicas, "true"}
    ):
        raise Unsupported("a function's argument holds a sum over replicas")
    orders = list(permutations(replicas)) if len(replicas) <= MAX_PERMUTED else [tuple(replicas)]
    named = [(*_named(measure, formula, order), order) for order in orders]
    name, function, order = min(named, key=lambda candidate: candidate[0])
    measure.functions.setdefault(name, function)
    is_symmetric = len(named) == 2 and named[0][0] == named[1][0]
    ports = [Factor(f"${name}/{0 if is_symmetric else label}", FIXED, label, (_HUB,)) for label in function.labels]
    if any(factor.world == QUENCHED for form in function.arguments for monomial in form for factor in monomial):
        ports.append(Factor(f"?{name}/", QUENCHED, 0, (_HUB,)))
    probes = [Factor(probe, FIXED, 0, (index,)) for index, probe in enumerate(probes_in(function.arguments), 1)]
    if probes or not ports:
        ports.append(Factor(f"#{name}/", FIXED, 0, tuple(range(len(probes) + 1))))
    return {(*ports, *probes): ONE}, order


def probes_in(forms: Sequence[Form]) -> list[str]:
    return sorted({factor.name for form in forms for monomial in form for factor in monomial if factor.is_probe})


def _named(measure: Measure, formula: Formula, order: Sequence[str]) -> tuple[str, Function]:
    formula = respelt(formula, _REPLICAS, lambda replica: str(order.index(replica)) if replica in order else replica)
    arguments = tuple(_argument(measure, part) for part in parts(formula))
    ranks = {probe: f"@{rank}:{probe.partition(':')[2]}" for rank, probe in enumerate(probes_in(arguments))}

    def spelling(monomial: Monomial) -> list[tuple[object, ...]]:
        return [(ranks.get(factor.name, factor.name), *factor[1:]) for factor in monomial]

    head = [entry for entry in formula if isinstance(entry, str)]
    name = repr([head, *(sorted((spelling(m), value) for m, value in form.items()) for form in arguments)])
    labels = {f.replica for form in arguments for monomial in form for f in monomial if f.is_free_replica}
    return name, Function(formula, arguments, tuple(sorted(labels)))


def _argument(measure: Measure, formula: Formula) -> Form:
    if formula[0] != "configuration":
        return measure.settled(formula)
    if formula[1] not in measure.model.signals or not formula[2].isdigit():
        raise Unsupported("a function takes a whole signal beside an average or a noise")
    return {(Factor(formula[1], FIXED, int(formula[2]), ()),): ONE}
