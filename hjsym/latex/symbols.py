"""One symbol with its scripts: replicas, components, transposes, and the arguments of F and H."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from hjsym.errors import InputError, Span
from hjsym.latex.abbreviations import marks
from hjsym.latex.atoms import FENCE, KNOWN, TEXT, Atom, Atoms, every, spelled
from hjsym.latex.printer import rank
from hjsym.latex.tensors import AXIS, Value
from hjsym.latex.vocabulary import ENERGIES, Vocabulary, letter
from hjsym.syntax import tree
from hjsym.syntax.parser import MAX_ORDER
from hjsym.syntax.tree import Node

_DECLARE = "declare it in a `% hjsym:` comment or in the model's [notation]"


@dataclass
class Reading:
    """One pass over a claim. Bit k of `choices` picks the less usual reading at the k-th place that has two."""

    vocabulary: Vocabulary
    numbered: bool
    choices: int = 0
    forks: list[InputError] = field(default_factory=list)
    doubt: str = ""
    sizes: dict[str, str] = field(default_factory=dict)
    """The subscript that F or H has carried so far."""
    spellings: list[dict[int, str]] = field(default_factory=lambda: [{}])
    """For each open bracket, how each of its replicas was written."""

    def is_unusual(self, advice: str, span: Span) -> bool:
        self.forks.append(InputError(advice, span))
        return bool(self.choices >> (len(self.forks) - 1) & 1)


def has_first_replica(atoms: Atoms, vocabulary: Vocabulary) -> bool:
    """Whether x^1 occurs, which no one writes for a power."""
    return any(
        vocabulary.role(atom) == "replica" and re.fullmatch(r"1(\\top|T)?", spelled(atom.sup)) for atom in every(atoms)
    )


def split(atoms: Atoms) -> list[Atoms]:
    """Cut at commas."""
    places = [place for place, atom in enumerate(atoms) if atom.text in (",", ";")]
    return [atoms[start + 1 : end] for start, end in zip([-1, *places], [*places, len(atoms)], strict=True)]


def indices_in(script: Atoms, vocabulary: Vocabulary) -> tuple[str, ...]:
    atoms = [atom for atom in script if atom.text != ","]
    for atom in atoms:
        if not letter(atom) or atom.text == TEXT or (len(atom.text) > 1 and atom.text[0] != "\\"):
            raise InputError(f"the subscript {spelled(script)} is no index of a sum; {_DECLARE}", atom.span)
    return tuple(letter(atom) + spelled(atom.sub) + "p" * len(atom.sup) for atom in atoms)


def component(value: Value, script: Atoms, vocabulary: Vocabulary) -> Value:
    if not script:
        return value
    indices = indices_in(script, vocabulary)
    if not value.rank or not indices:
        raise InputError(f"the subscript {spelled(script)} stands on a scalar; {_DECLARE}", script[0].span)
    return Value(tree.Component(value.node, indices[:: -1 if value.flipped else 1], span=script[0].span))


def symbol(atom: Atom, following: Atom | None, reading: Reading) -> tuple[Value, Atoms, bool]:
    """The value of a name, what is left of its superscript, and whether `following` held its arguments."""
    vocabulary = reading.vocabulary
    name, sub = vocabulary.name(atom)
    role = vocabulary.roles.get(name)
    call = following if following and following.text == FENCE and following.words == "(" else None
    if atom.text == KNOWN and atom.node and not name:
        node = replace(atom.node, span=atom.span)
        return component(Value(node, rank(node, vocabulary.ranks)), sub, vocabulary), atom.sup, False
    if name == "h" and not role and vocabulary.axes and not sub:
        return Value(tree.Name(AXIS, span=atom.span), 1), atom.sup, False
    if not role or (sub and role in ("size", "parameter", "real")):
        raise _unknown(atom, call is not None)
    if role in ENERGIES:
        return _energy(atom, call, reading)
    if atom.font == "bold" and role in ("size", "parameter") and name != "h":
        raise InputError(f"a bold {name} is not the model's scalar {name}; {_DECLARE}", atom.span)
    if call and not call.sup and len(call.arguments[0]) == 1 and is_index_of_size(call.arguments[0], vocabulary):
        raise InputError(f"{name}{spelled((call,))} is written as a function, which it is not in the model", atom.span)
    if role == "replica" and atom.font == "bold" and spelled(sub).isdigit():  # an entry would not be bold
        atom, sub = replace(atom, sup=(Atom(FENCE, atom.span, arguments=(sub,), words="("), *atom.sup)), ()
    primes, sup = _replica(atom, bool(sub), reading) if role == "replica" else (0, atom.sup)
    value = Value(tree.Name(name, primes, span=atom.span), vocabulary.ranks.get(name, 0))
    return component(value, sub, vocabulary), sup, False


def _unknown(atom: Atom, is_called: bool) -> InputError:
    text = spelled((replace(atom, sup=()),))[:60]
    if atom.text in ("O", "o") and is_called:
        return InputError(f"{text}(…) is an order of magnitude, not a value", atom.span)
    if re.fullmatch(r"h_[a-z]", text):
        return InputError(f"the index of {text} is free", atom.span)
    if not letter(atom) and not atom.font and not atom.arguments:
        return InputError(f"{text} is not part of the language", atom.span)
    if is_called and atom.text not in "CcK":
        return InputError(f"{text} is an arbitrary function or an unknown symbol", atom.span)
    if atom.text in "CcK":
        return InputError(f"{text} is an unnamed constant", atom.span)
    font = f"{atom.font} " * bool(atom.font)
    return InputError(f"the {font}symbol {text} is not in the model; {_DECLARE}", atom.span)


def _replica(atom: Atom, is_entry: bool, reading: Reading) -> tuple[int, Atoms]:
    """x' and x^{(2)} are the second replica, and so is x^2 where x^1 is written."""
    sup = atom.sup
    primes = next((place for place, mark in enumerate(sup) if mark.text != r"\prime"), len(sup))
    digits = next((place for place, mark in enumerate(sup) if not mark.text.isdigit()), len(sup))
    is_entry = is_entry or not reading.vocabulary.ranks.get(reading.vocabulary.name(atom)[0])
    number, style = str(primes + 1), "primes" if primes else "bare"
    if sup and sup[0].text == FENCE and sup[0].words == "(" and not sup[0].sup:
        number, style, sup = spelled(sup[0].arguments[0]), "number", sup[1:]
    elif digits and _is_label(atom, is_entry, reading):
        number, style, sup = spelled(sup[:digits]), "number", sup[digits:]
    else:
        sup = sup[primes:]
    if not re.fullmatch("[1-9][0-9]?", number):
        raise InputError(f"the replica ({number[:20]}) has no number from 1 to 99; {_DECLARE}", atom.span)
    seen = reading.spellings[-1]
    if seen.setdefault(int(number), style) != style or {"primes", "number"} <= set(seen.values()):
        raise InputError("one bracket numbers its replicas in two ways; use primes or numbers throughout", atom.span)
    return int(number) - 1, sup


def _is_label(atom: Atom, is_entry: bool, reading: Reading) -> bool:
    if reading.numbered:
        return True
    if not reading.vocabulary.numbered:
        return not is_entry and reading.is_unusual("x^2 is a square or a replica; write |x|^2 or x^{(2)}", atom.span)
    return not is_entry or reading.is_unusual("x_i^2 is a square or a replica; write x_i^{(2)} or (x_i)^2", atom.span)


def is_index_of_size(script: Atoms, vocabulary: Vocabulary) -> bool:
    """Whether a subscript only recalls the size and the parameters, as in F_n and ⟨·⟩_{t,h}."""
    return all(
        not atom.sup and (_is_size(atom, vocabulary) or _is_parameter(atom, vocabulary)) for atom in marks(script)
    )


def _is_size(atom: Atom, vocabulary: Vocabulary) -> bool:
    role = vocabulary.role(atom)
    return not atom.sub and (role == "size" or (not role and atom.text in ("n", "N")))


def _is_parameter(atom: Atom, vocabulary: Vocabulary) -> bool:
    return vocabulary.role(atom) == "parameter" and not vocabulary.name(atom)[1]


def _energy(atom: Atom, call: Atom | None, reading: Reading) -> tuple[Value, Atoms, bool]:
    vocabulary = reading.vocabulary
    name, sub = vocabulary.name(atom)
    sizes = "".join(part.text for part in sub if _is_size(part, vocabulary))
    if not is_index_of_size(sub, vocabulary) or (sub and not sizes and name != "H"):
        raise _unknown(atom, False)
    if sizes and reading.sizes.setdefault(name[0], sizes) != sizes:
        raise InputError(f"it compares {name[0]} at two sizes", atom.span)
    primes = next((place for place, mark in enumerate(atom.sup) if mark.text != r"\prime"), len(atom.sup))
    parameters = tuple(other for other, role in vocabulary.roles.items() if role == "parameter")
    if primes and name == "H":
        reading.doubt = "H' may be a derivative and not a replica"
    elif 0 < primes <= MAX_ORDER and len(parameters) == 1:
        value, sup, is_called = _energy(replace(atom, sup=atom.sup[primes:]), call, reading)
        return Value(tree.Diff(value.node, parameters * primes, span=atom.span)), sup, is_called
    elif primes:
        raise InputError(rf"a prime on {name[0]} names no variable; write \partial_t", atom.span)
    sup = atom.sup[primes:]
    if call is None or _is_factor(call.arguments[0], name, vocabulary):
        return Value(tree.Name(name, primes, span=atom.span)), sup, False
    replicas = set(_replicas_in_call(name, call, reading))
    if len(replicas) > 1 or call.sub or (sup and call.sup) or primes:
        raise _at_other_point(name, call)
    return Value(tree.Name(name, min(replicas, default=0), span=atom.span)), sup or call.sup, True


def is_raised_energy(atoms: Atoms, reading: Reading) -> bool:
    """Whether they start with F² or F(t, h)²."""
    is_energy = bool(atoms) and reading.vocabulary.role(atoms[0]) in ENERGIES
    return is_energy and any(spelled(atom.sup).isdigit() for atom in atoms if atom is atoms[0] or atom.words == "(")


def is_own_point(atom: Atom, before: Atom, reading: Reading) -> bool:
    """Whether this is the (t, h) of (∂F)(t, h), which says nothing."""
    if atom.words != "(" or atom.sub or atom.sup or len(split(atom.arguments[0])) < 2:
        return False
    return reading.vocabulary.averages((before,)) and not list(_replicas_in_call("F", atom, reading))


def _is_factor(content: Atoms, name: str, vocabulary: Vocabulary) -> bool:
    """Whether the parenthesis after F or H multiplies it. H(∇F) is the equation's H, and no product."""
    if len(split(content)) > 1:
        return False
    if name == "H":
        return any(atom.text == r"\cdot" for atom in content) and r"\nabla" not in spelled(content)
    return vocabulary.averages(content) or any(atom.text == r"\cdot" for atom in content)


def _replicas_in_call(name: str, call: Atom, reading: Reading) -> Iterator[int]:
    """Arguments must be the model's own, each once, with h1 before h2 and x before y."""
    vocabulary = reading.vocabulary
    names = []
    for argument in (part for outer in split(call.arguments[0]) for part in split(_opened(outer))):
        role = vocabulary.role(argument[0]) if len(argument) == 1 else ""
        if role == "replica" and name == "H" and not argument[0].sub:
            primes, sup = _replica(argument[0], False, reading)
            yield primes
        elif role == "parameter" and _is_parameter(argument[0], vocabulary):
            sup = argument[0].sup
        else:
            raise _at_other_point(name, call)
        if sup:
            raise _at_other_point(name, call)
        names.append(vocabulary.name(argument[0])[0])
    signals = [other for other in vocabulary.roles if vocabulary.roles[other] == "replica"]
    for order in (vocabulary.axes, signals):
        if [other for other in names if other in order] != [other for other in order if other in names]:
            raise _at_other_point(name, call)
    if len(set(names)) < len(names):
        raise _at_other_point(name, call)


def _opened(argument: Atoms) -> Atoms:
    """The content of the inner pair in (t, (h_1, h_2))."""
    is_tuple = len(argument) == 1 and argument[0].words == "(" and not argument[0].sub + argument[0].sup
    return argument[0].arguments[0] if is_tuple else argument


def _at_other_point(name: str, call: Atom) -> InputError:
    return InputError(f"{name[0]}{spelled((call,))[:60]} is a value at a special point, a side condition", call.span)


def has_free_replica(node: Node, vocabulary: Vocabulary) -> bool:
    if isinstance(node, tree.Name):
        return vocabulary.roles.get(node.name) in ("replica", "hamiltonian")
    return not isinstance(node, tree.Bracket) and any(has_free_replica(c, vocabulary) for c in tree.children(node))


def is_random(node: Node, vocabulary: Vocabulary) -> bool:
    if isinstance(node, tree.Name):
        return vocabulary.roles.get(node.name) in ("replica", "hamiltonian", "truth", "noise", "free_energy")
    return not isinstance(node, tree.Mean) and any(is_random(child, vocabulary) for child in tree.children(node))


def is_coefficient(node: Node, vocabulary: Vocabulary) -> bool:
    """Whether it is made of numbers, sizes and parameters."""
    names = (part.name for part in tree.walk(node) if isinstance(part, tree.Name))
    return all(vocabulary.roles.get(name, "real") in ("size", "parameter", "real") for name in names)
