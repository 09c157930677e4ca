"""Fenced atoms to the expression tree. What is not understood whole raises InputError, with its place."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from itertools import takewhile

from hjsym.errors import InputError, LimitError, Span
from hjsym.latex import derivatives, sums, symbols, variances
from hjsym.latex.abbreviations import Use
from hjsym.latex.atoms import BROKEN, FENCE, TEXT, Atom, Atoms, every, spelled, with_values
from hjsym.latex.operators import Prefix, resolved
from hjsym.latex.printer import OPERATORS, rank
from hjsym.latex.symbols import Reading
from hjsym.latex.tensors import (
    AXIS,
    MISMATCH,
    Algebra,
    Factor,
    MatrixProduct,
    Value,
    has_axis,
    multiplied,
    over_axes,
)
from hjsym.latex.vocabulary import moment
from hjsym.numeric.exact import exact
from hjsym.syntax import tree
from hjsym.syntax.parser import MAX_NESTING
from hjsym.syntax.tree import Node

MAX_SYMBOLS = 200_000  # read for one claim, with its short sums written out

_JOINERS = {r"\cdot": r"\cdot", r"\times": r"\times", "*": r"\times", r"\otimes": r"\otimes", "/": "/"}
_FUNCTIONS = {"\\" + name: name for name in OPERATORS} | {r"\ln": "log", r"\surd": "sqrt"}
_TWO = tree.Number(Fraction(2))


class Reader:
    def __init__(self, reading: Reading) -> None:
        self.reading, self.vocabulary = reading, reading.vocabulary
        self.algebra = Algebra(self.vocabulary.ranks, self.vocabulary.axes)
        self.depth = self.symbols = 0
        self.in_mean = False

    @contextmanager
    def nested(self, span: Span, size: int) -> Iterator[None]:
        in_mean, self.depth = self.in_mean, self.depth + 1
        if self.depth > MAX_NESTING + 1:
            raise LimitError(f"nested more than {MAX_NESTING} deep; simplify the formula", span)
        self.count(size, span)
        yield
        self.in_mean, self.depth = in_mean, self.depth - 1

    def count(self, size: int, span: Span) -> None:
        self.symbols += size
        if self.symbols > MAX_SYMBOLS:
            raise LimitError(f"written out, it has more than {MAX_SYMBOLS} symbols; split it", span)

    def expression(self, atoms: Atoms, place: Span, *, is_bracket: bool = False) -> Value:
        """`place` is where to point if there is nothing to read. A bracket's terms each number their own replicas."""
        terms, start = [], 0
        for end in range(1, len(atoms) + 1):
            if end == len(atoms) or (atoms[end].text in "+-" and atoms[end - 1].text not in ("+", "-", *_JOINERS)):
                terms.append(self.term(atoms[start:end], place))
                start = end
                if is_bracket:
                    self.reading.spellings[-1].clear()
        if not terms:
            raise InputError("a formula is missing here", place)
        return self.total(terms, atoms[0].span)

    def total(self, terms: list[Value], span: Span) -> Value:
        shaped = [term for term in terms if term.node != tree.Number(Fraction(0))] or terms
        for term in shaped:
            if (term.rank, term.flipped) != (shaped[0].rank, shaped[0].flipped):
                raise InputError(f"{MISMATCH}: the terms of this sum are of different kinds", term.node.span or span)
        return shaped[0]._replace(node=tree.Add(tuple(t.node for t in terms), span=span)) if terms[1:] else terms[0]

    def scalar(self, atoms: Atoms, place: Span) -> Node:
        value = self.expression(atoms, place)
        if value.rank:
            raise InputError(f"{MISMATCH}: a scalar must stand here", atoms[0].span)
        return value.node

    def term(self, atoms: Atoms, place: Span) -> Value:
        signs = list(takewhile(lambda atom: atom.text in "+-" and not atom.sub + atom.sup, atoms))
        if len(signs) == len(atoms):
            raise InputError("a term is missing here", signs[-1].span if signs else place)
        with self.nested(atoms[0].span, len(atoms)):
            items = list(self.items(derivatives.without_slashes(atoms[len(signs) :], self.vocabulary)))
            value = resolved(items, self.reading, self.algebra)
        is_negative = sum(sign.text == "-" for sign in signs) % 2
        return value.under(lambda body: tree.Neg(body, span=atoms[0].span)) if is_negative else value

    def items(self, atoms: Atoms) -> Iterator[Factor | Prefix]:
        place = 0
        while place < len(atoms):
            joiner = ""
            if 0 < place < len(atoms) - 1 and not atoms[place].sub + atoms[place].sup:
                joiner = _JOINERS.get(atoms[place].text, "")
            place += bool(joiner)
            atom = atoms[place]
            following = atoms[place + 1] if place + 1 < len(atoms) else None
            if following and (whole := self.distributed(atom, atoms[place + 1 :])):
                yield Factor(joiner, whole, atom.span)
                return
            if place and not joiner and symbols.is_own_point(atom, atoms[place - 1], self.reading):
                place += 1
            elif known := self.vocabulary.abbreviation(atom):
                use = known.use(atom, following)
                yield Factor(joiner, self.written_out(use, known.numbered, atom.span), atom.span)
                place += 1 + use.is_called
            elif self.vocabulary.is_mean(atom) and following and self.squares_mean(following):
                yield Factor(joiner, self.mean_to_power(atom, following), atom.span)
                place += 2
            elif prefix := self.prefix(atom, following):
                if prefix.kind == "derivative" and symbols.is_raised_energy(atoms[place + 1 : place + 3], self.reading):
                    self.reading.doubt = "∂F² may stand for (∂F)²"
                yield prefix._replace(joiner=joiner)
                place += 1
            else:
                value, used = self.number(atoms, place) if atom.text.isdigit() else self.factor(atom, following)
                if r"\cdot" in (joiner, following and following.text) and _is_squared_vector(atom, value):
                    raise InputError("this square may be of the vector or of the product; add parentheses", atom.span)
                yield Factor(joiner, value, atom.span)
                place += used

    def distributed(self, atom: Atom, rest: Atoms) -> Value | None:
        """A short sum or product, or a sum of derivatives, written out over the rest of its term."""
        if atom.text in (r"\sum", r"\prod") and (counted := sums.counted(atom)):
            self.count(50 * len(rest) * len(counted[1]), atom.span)  # copying costs far more than reading
            parts = [with_values(rest, {counted[0]: k}) for k in counted[1]]
        elif not (parts := [part + rest for part in derivatives.operators_summed(atom, self.vocabulary)]):
            return None
        if atom.text != r"\prod":
            return self.total([self.term(part, atom.span) for part in parts], atom.span)
        if len(rest) > 1 + (rest[0].text == r"\partial"):
            raise InputError("cannot tell where this product ends; put its factor in parentheses", atom.span)
        return Value(multiplied([self.scalar(part, atom.span) for part in parts], atom.span))

    def written_out(self, use: Use, numbered: bool, span: Span) -> Value:
        """A definition is read as it was where it stood."""
        reading = self.reading
        if unread := next((atom for atom in every(use.body) if atom.text == BROKEN), None):
            raise InputError(f"the definition of a symbol in it cannot be read: {unread.words}", unread.span)
        self.count(100 + 10 * len(use.body), span)  # finding and copying cost far more than reading
        outside, reading.numbered, self.in_mean = (reading.numbered, self.in_mean), numbered, False
        value = self.expression(use.body, span)
        reading.numbered, self.in_mean = outside
        may_be_label = value.rank and spelled(use.sup).isdigit() and (reading.numbered or self.vocabulary.numbered)
        if may_be_label and symbols.has_free_replica(value.node, self.vocabulary):
            raise InputError("this superscript may be a power or a replica", span)
        return self.raised(symbols.component(value, use.sub, self.vocabulary), use.sup)

    def squares_mean(self, fence: Atom) -> bool:
        """𝔼⟨A⟩² and 𝔼|A|² square inside. So does 𝔼(A)² as a rule, and 𝔼[A]² as a rule does not."""
        if fence.text != FENCE or fence.words not in ("(", "[", r"\{") or not fence.sup:
            return False
        advice = "the power may stand inside or outside 𝔼; write E[A^2] or (E A)^2"
        return (fence.words == "[") != self.reading.is_unusual(advice, fence.span)

    def mean_to_power(self, atom: Atom, fence: Atom) -> Value:
        inner = self.term((atom, replace(fence, sup=())), atom.span)
        return self.raised(inner, fence.sup)

    def prefix(self, atom: Atom, following: Atom | None) -> Prefix | None:
        vocabulary, span = self.vocabulary, atom.span
        if vocabulary.is_mean(atom):
            if atom.sub or atom.sup:
                raise InputError("a mean with a script may be over part of the randomness only", span)
            closed = self.in_mean or bool(following and following.words in ("[", r"\{"))
            self.in_mean = True
            return Prefix("", "closed mean" if closed else "mean", lambda value: self.mean(value, span), span)
        if atom.text == r"\sum":
            return Prefix("", "sum", lambda v: v.under(lambda body: sums.summed(atom, body, vocabulary)), span)
        if variables := derivatives.operator(atom, vocabulary):
            return Prefix("", "derivative", lambda value: _differentiated(value, variables, span), span)
        if atom.text == r"\nabla" or (atom.text == r"\Delta" and "Delta" not in vocabulary.roles):
            return Prefix("", "derivative", lambda value: self.gradient(atom, value), span)
        if (atom.words if atom.text == TEXT else atom.text).lower() in ("tr", "trace") and not atom.sub + atom.sup:
            return Prefix(
                "",
                "sum" if following and following.words not in ("(", "[") else "function",
                lambda value: self.algebra.trace(value, span),
                span,
            )
        if atom.text in _FUNCTIONS and not (following and following.words in ("(", "[", r"\{")):
            return Prefix("", "function", lambda value: self.call(atom, [value.node]), span)
        return None

    def mean(self, value: Value, span: Span) -> Value:
        if symbols.has_free_replica(value.node, self.vocabulary):
            raise InputError(r"a replica under 𝔼 stands in no Gibbs bracket (⟨x, x'⟩ is an inner product)", span)
        return value.under(lambda body: tree.Mean(body, span=span))

    def gradient(self, atom: Atom, value: Value) -> Value:
        axes = self.vocabulary.axes
        if spelled(atom.sub) not in ("", "h") or atom.sup or not axes or value.rank:
            raise InputError(f"{atom.text} acts only on a scalar, and only in h", atom.span)
        if symbols.is_coefficient(value.node, self.vocabulary):
            raise InputError(f"{atom.text} before a parameter may be a difference, or a symbol of its own", atom.span)
        if atom.text == r"\Delta":
            return Value(over_axes(_differentiated(value, (AXIS, AXIS), atom.span).node, axes, atom.span))
        if axes == ["h"]:
            return _differentiated(value, ("h",), atom.span)
        return Value(tree.Diff(value.node, (AXIS,), span=atom.span), 1)

    def number(self, atoms: Atoms, start: int) -> tuple[Value, int]:
        end = start + 1
        while end < len(atoms) and not atoms[end - 1].sup and atoms[end].text in "0123456789.":
            end += 1
        digits = atoms[start:end]
        if any(atom.sub or atom.font for atom in digits):
            raise InputError(f"{spelled(digits)[:40]} in this font or with a subscript is no number", digits[0].span)
        value = exact("".join(atom.text for atom in digits), name="the number", span=digits[0].span)
        return self.raised(Value(tree.Number(value, span=digits[0].span)), digits[-1].sup), end - start

    def factor(self, atom: Atom, following: Atom | None) -> tuple[Value, int]:
        """The value that starts at `atom`, and how many atoms it takes."""
        vocabulary, name = self.vocabulary, self.vocabulary.name(atom)[0]
        if atom.text == FENCE:
            return self.fence(atom), 1
        if following and following.text == FENCE and (moment(atom) or name in vocabulary.templates):
            return self.shorthand(atom, following), 2
        if following and following.text == FENCE and (atom.text in _FUNCTIONS or name in vocabulary.functions):
            if following.sup or following.sub or following.words not in ("(", "[", r"\{"):
                raise InputError("a script after a function's argument has two readings", following.span)
            return self.call(atom, [self.scalar(part, atom.span) for part in symbols.split(following.arguments[0])]), 2
        if atom.text == "e" and atom.sup and not atom.sub and "e" not in vocabulary.roles:
            return Value(tree.Call("exp", (self.scalar(atom.sup, atom.span),), span=atom.span)), 1
        is_overlined = atom.text == r"\bar" and not name and vocabulary.averages(atom.arguments[0])
        if atom.text in (r"\frac", r"\sqrt") or is_overlined:
            return self.raised(symbols.component(self.built(atom), atom.sub, vocabulary), atom.sup), 1
        value, sup, is_called = symbols.symbol(atom, following, self.reading)
        return self.raised(value, sup), 1 + is_called

    def shorthand(self, atom: Atom, fence: Atom) -> Value:
        """A variance, a covariance, or a declared name with arguments."""
        name, sub = self.vocabulary.name(atom)
        is_bracket = bool(moment(atom)) and fence.words == r"\langle"
        if atom.sup or (fence.sub and not is_bracket) or not (is_bracket or fence.words in ("(", "[", r"\{")):
            raise InputError(f"this use of {spelled((atom,))[:40]} is not part of the language", atom.span)
        parts = [(fence,)] if is_bracket else symbols.split(fence.arguments[0])
        values = [self.expression(part, fence.span) for part in parts]
        if moment(atom):
            node = variances.spread(atom, values, self.reading, in_mean=self.in_mean)
        elif sub or any(value.flipped for value in values):
            raise InputError(f"{name} is declared without subscripts and transposes", atom.span)
        else:
            node = self.vocabulary.templates[name]([value.node for value in values], atom.span)
        self.count(sum(1 for _ in tree.walk(node)), atom.span)
        return self.raised(Value(node, rank(node, self.vocabulary.ranks)), () if is_bracket else fence.sup)

    def built(self, atom: Atom) -> Value:
        """A fraction, a root, or the physicists' overline for the mean."""
        (first, *others), span = atom.arguments, atom.span
        if atom.text == r"\bar":
            return self.mean(self.expression(first, span), span)
        if atom.text == r"\sqrt":
            body = self.scalar(first, span)
            if not others:
                return Value(tree.Call("sqrt", (body,), span=span))
            return Value(tree.Pow(body, tree.Inverse(self.scalar(others[0], span), span=span), span=span))
        if found := derivatives.leibniz(first, others[0], self.vocabulary):
            return _differentiated(self.term(found[1], span), found[0], span)
        top, inverse = self.expression(first, span), tree.Inverse(self.scalar(others[0], span), span=span)
        return top.under(
            lambda node: multiplied([inverse] if node == tree.Number(Fraction(1)) else [node, inverse], span)
        )

    def call(self, atom: Atom, arguments: list[Node]) -> Value:
        name, sub = (_FUNCTIONS[atom.text], atom.sub) if atom.text in _FUNCTIONS else self.vocabulary.name(atom)
        primes = len(list(takewhile(lambda mark: mark.text == r"\prime", atom.sup)))
        if sub or ((len(arguments) > 1) != (name in ("max", "min")) and name in OPERATORS):
            raise InputError(f"this use of {name} is not part of the language", atom.span)
        if atom.sup[primes:] and not spelled(atom.sup[primes:]).isdigit():
            raise InputError(f"the superscript of {name} may not be a power", atom.span)
        return self.raised(Value(tree.Call(name, tuple(arguments), primes, span=atom.span)), atom.sup[primes:])

    def fence(self, atom: Atom) -> Value:
        (content,), span = atom.arguments, atom.span
        parts = symbols.split(content)
        has_semicolon = any(part.text == ";" for part in content)  # ⟨A; B⟩ is a covariance
        if atom.words == r"\langle" and len(parts) == 2 and spelled(atom.sub) in ("", "F") and not has_semicolon:
            left, right = (self.expression(part, span) for part in parts)
            if not left.rank and not right.rank:
                raise InputError("⟨a, b⟩ of two scalars is not part of the language", span)
            if left.rank != right.rank:
                raise InputError(f"{MISMATCH}: ⟨a, b⟩ takes two vectors or two matrices", span)
            return self.raised(self.algebra.dot(left, right, span), atom.sup)
        if len(parts) > 1:
            raise InputError("a list in brackets is not part of the language", span)
        if atom.words == r"\langle":
            return self.bracket(atom)
        if atom.words in ("|", r"\|"):
            return self.norm(atom)
        if atom.words == "[" and not self.in_mean and [inner.words for inner in content] == [r"\langle"]:
            self.reading.doubt = "[⟨…⟩] may stand for the mean"
        return self.raised(symbols.component(self.expression(content, span), atom.sub, self.vocabulary), atom.sup)

    def bracket(self, atom: Atom) -> Value:
        (content,), span = atom.arguments, atom.span
        self.reading.spellings.append({})
        value = self.expression(content, span, is_bracket=True)
        self.reading.spellings.pop()
        if isinstance(value.node, tree.Bracket) and content[0].words == r"\langle":
            raise InputError("⟨⟨…⟩⟩ may stand for another average", span)
        value = value.under(lambda body: tree.Bracket(body, span=span))
        if symbols.is_index_of_size(atom.sub, self.vocabulary):
            return self.raised(value, atom.sup)
        if not value.rank:
            raise InputError(f"the bracket with subscript {spelled(atom.sub)[:40]} may be another measure", span)
        return self.raised(symbols.component(value, atom.sub, self.vocabulary), atom.sup)

    def norm(self, atom: Atom) -> Value:
        content, span, kind = atom.arguments[0], atom.span, spelled(atom.sub)
        value = self.expression(content, span)
        if not re.fullmatch(r"|F|Fro\w*|HS" + r"|2|\\ell[_^]2|R\^\w" * (value.rank < 2), kind):
            raise InputError(f"the norm with subscript {kind[:40]} may not be the Euclidean one", span)
        if has_axis(value.node):
            if value.rank != 1:
                raise InputError("a matrix of derivatives in h is not part of the language", span)
            square = over_axes(tree.Pow(value.node, _TWO, span=span), self.vocabulary.axes, span)
            if spelled(atom.sup) == "2":
                return Value(square)
            return self.raised(Value(tree.Call("sqrt", (square,), span=span)), atom.sup)
        node = value.node if isinstance(value.node, tree.Norm) else tree.Norm(value.node, span=span)
        return self.raised(Value(node), atom.sup)

    def raised(self, value: Value, sup: Atoms) -> Value:
        """A transpose, a tensor power or a power."""
        if not sup:
            return value
        text, span = spelled(sup), sup[0].span
        if text == r"\top" or (value.rank and text in ("T", "t")):
            return self.algebra.transpose(value, span)
        if value.rank and not value.flipped and (match := re.fullmatch(r"\\otimes([1-9])", text)):
            self.count(sum(1 for _ in tree.walk(value.node)) * int(match[1]), span)
            return Value(multiplied([value.node] * int(match[1]), span), value.rank * int(match[1]))
        if value.rank == 2 and text == "2":
            return Value(MatrixProduct(value.node, value.node, (value.flipped, value.flipped), span=span), 2)
        if value.rank == 1 and text == "2" and not has_axis(value.node):
            return Value(tree.Pow(tree.Norm(value.node, span=span), _TWO, span=span))
        if value.rank or re.fullmatch(r"1|\(\w\)|(\\prime)+|\*", text):
            advice = r"write |x|^2 for a square and x^{(2)} for a replica, or declare it in a `% hjsym:` comment"
            raise InputError(f"the superscript {text[:40]} is no power of a scalar; {advice}", span)
        return Value(tree.Pow(value.node, self.scalar(sup, span), span=span))


def _is_squared_vector(atom: Atom, value: Value) -> bool:
    has_bars = atom.words in ("|", r"\|")
    return isinstance(value.node, tree.Pow) and isinstance(value.node.base, tree.Norm) and not has_bars


def _differentiated(value: Value, variables: tuple[str, ...], span: Span) -> Value:
    if isinstance(value.node, tree.Diff):
        return value._replace(node=tree.Diff(value.node.body, variables + value.node.variables, span=span))
    return value.under(lambda body: tree.Diff(body, variables, span=span))
