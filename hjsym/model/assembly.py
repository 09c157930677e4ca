"""From a tidy table to validated symbols: each formula is parsed, expanded and checked."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from hjsym.errors import InputError, shown
from hjsym.model.elaboration import elaborate
from hjsym.model.polynomial_class import check_covariance, check_hamiltonian
from hjsym.model.shapes import resolve
from hjsym.model.symbols import ENERGIES, Channel, Defined, Symbols
from hjsym.model.table import CONVEX, NAME, convex_functions
from hjsym.model.validate import check_names, validate
from hjsym.syntax import tree
from hjsym.syntax.lexer import plain_name
from hjsym.syntax.parser import parse_claims, parse_expression
from hjsym.syntax.tree import Claim, Node
from hjsym.syntax.words import KEYWORDS, SOFT_WORDS

_HEAD = rf"({NAME})\s*\(\s*({NAME}(?:\s*,\s*{NAME})*)\s*\)"
_APPLIED = re.compile(rf"({NAME})(?:['′’]*\(\s*{NAME}\s*(?:,\s*{NAME}\s*)*\)|['′’]+\()")
_BEFORE_PARENTHESIS = re.compile(rf"({NAME})\(")


def declared_symbols(table: Mapping[str, Any], implied: Sequence[str]) -> Symbols:
    """`implied` are the assumptions that follow from the words of `prior`."""
    draft = _parsed(table, implied)
    check_names(draft)
    with _located("hamiltonian"):
        energy = draft.energy and resolve(draft.energy, draft)
    processes = {}
    for name, covariance in draft.processes.items():
        with _located(f"the covariance of {name}"):
            processes[name] = resolve(covariance, draft)
            check_covariance(processes[name], draft)
    symbols = replace(
        draft,
        energy=energy,
        processes=processes,
        channels=tuple(replace(row, snr=elaborate(row.snr, draft)) for row in draft.channels),
        assume=tuple(elaborate(claim, draft) for claim in draft.assume),
    )
    if energy:
        check_hamiltonian(energy, symbols)
    validate(symbols)
    return symbols


@contextmanager
def _located(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error.message}", error.span) from None


def _parsed(table: Mapping[str, Any], implied: Sequence[str]) -> Symbols:
    heads = {key: _head(key) for key in table.get("define", {})}
    called = {*ENERGIES, *table.get("processes", {}), *(name for name, _ in heads.values())}
    further = (*table["functions"], *sorted(convex_functions(table)))
    functions = called.union(further, _evident_functions(table))

    def read(place: str, text: str, tidied: Callable[[Node], Node] = lambda node: node) -> Node:
        with _located(place):
            return tidied(parse_expression(text, functions=functions))

    def channel(number: int, row: Mapping[str, str]) -> Channel:
        observes = read(f"observes of channel {number}", row["observes"])
        return Channel(observes, read(f"snr of channel {number}", row["snr"], _undotted), row["noise"])

    def claims(text: str) -> list[Claim]:
        with _located("assume"):
            return [] if CONVEX.fullmatch(text) else parse_claims(text, functions=functions)

    abbreviations = {
        name: Defined(formals, read(f"define {name}", table["define"][key])) for key, (name, formals) in heads.items()
    }
    if len(abbreviations) < len(heads):
        raise InputError("a name stands twice under define; remove one")
    return Symbols(
        signal_shapes={name: (size,) if isinstance(size, str) else (*size,) for name, size in table["signals"].items()},
        noise_shapes={name: tuple(sizes) for name, sizes in table.get("noise", {}).items()},
        channels=tuple(channel(number, row) for number, row in enumerate(table["channels"], 1)),
        energy=read("hamiltonian", table["hamiltonian"]) if "hamiltonian" in table else None,
        processes={name: read(f"the covariance of {name}", text) for name, text in table.get("processes", {}).items()},
        abbreviations=abbreviations,
        scale=read("scale", table["scale"], _undotted),
        sizes={size: read(f"size {size}", text, _undotted) for size, text in table["sizes"].items()},
        planted=table["planted"],
        assume=tuple(claim for text in (*table["assume"], *implied) for claim in claims(text)),
        real=frozenset(table.get("real", ())),
        further_parameters=tuple(table.get("parameters", ())),
        further_functions=further,
    )


def _head(key: str) -> tuple[str, tuple[str, ...]]:
    """The name and the formal arguments in a key of `define`."""
    text = plain_name(key.strip())
    if match := re.fullmatch(_HEAD, text):
        return match[1], tuple(re.findall(NAME, match[2]))
    if not re.fullmatch(NAME, text):
        raise InputError(f'define: {shown(key)} is not a name; write R, or "theta(q)" for one with arguments')
    return text, ()


def _undotted(node: Node) -> Node:
    """In a formula in scalars the dot of 2·t is a product."""
    node = tree.map_children(node, _undotted)
    return tree.Mul(node.operands, span=node.span) if isinstance(node, tree.Dot) else node


def _evident_functions(table: Mapping[str, Any]) -> set[str]:
    """The names that stand as r does in r(t) or r'(…), or as xi does in the covariance N*xi(x.x'/N)."""
    covariances = " ".join(table.get("processes", {}).values())
    formulas = [*(row["snr"] for row in table["channels"]), table.get("hamiltonian", ""), covariances]
    text = " ".join([*formulas, *table.get("define", {}).values()])
    factors = re.findall(rf"({NAME})(?![\w('′’])", text)
    names = {*_APPLIED.findall(text), *set(_BEFORE_PARENTHESIS.findall(covariances)).difference(factors)}
    tensors = {*table["signals"], *table.get("noise", {})}
    return {*map(plain_name, names)} - KEYWORDS - SOFT_WORDS - tensors
