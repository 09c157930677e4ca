"""Plain text to a tree. Nothing is executed, dropped or guessed: what has two readings is refused."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice

from hjsym.errors import InputError, LimitError, Span, shown
from hjsym.numeric.exact import exact, whole
from hjsym.syntax import tree
from hjsym.syntax.lexer import Token, tokens
from hjsym.syntax.shorthands import SHORTHANDS
from hjsym.syntax.tree import Claim, Node, Relation

MAX_NESTING = 50
MAX_ORDER = 12
MAX_SHORTHAND_NODES = 10_000  # each shorthand doubles its argument

FUNCTIONS = frozenset({"sqrt", "exp", "log", "log1p", "sinh", "cosh", "tanh", "sin", "cos", "max", "min"})
_SYNONYMS = {"ln": "log", "MMSE": "mmse", "Abs": "abs", "Derivative": "diff", "Max": "max", "Min": "min"}
KEYWORDS = FUNCTIONS | {"E", "abs", "diff", "sum", *SHORTHANDS, *_SYNONYMS}
_INDICES = re.compile(r"\[\s*\w+\s*(?:,\s*\w+\s*)*\]")
_CLOSERS = {"(": ")", "[": "]", "<": ">", "|": "|"}


def parse_expression(source: str | Span, *, functions: Collection[str] = ()) -> Node:
    """Read an expression. `functions` are further names that take arguments; any other `t(…)` is a product."""
    parser = _Parser(source, functions)
    node = parser.expression()
    if parser.next.text in ("=", "<="):
        raise InputError("an expression must stand here, not a claim; give one side of it", parser.next.span)
    parser.finish()
    return node


def parse_claims(source: str | Span, *, functions: Collection[str] = ()) -> list[Claim]:
    """Read `A = B`, `A <= B`, `A >= B` or a chain of them: one claim a link."""
    parser = _Parser(source, functions)
    left, claims = parser.expression(), []
    while sign := parser.relation():
        right = parser.expression()
        claims.append(Claim(left, sign[0], right, span=sign[1]))
        left = right
    parser.finish()
    if not claims:
        raise InputError("this is an expression, not a claim; write A = B, A <= B or A >= B", left.span)
    return claims


class _Parser:
    def __init__(self, source: str | Span, functions: Collection[str]) -> None:
        if not isinstance(source, str | Span):
            raise InputError(f"{shown(source)} is not a formula; give it as text")
        self.stream = tokens(Span(source, 0, len(source)) if isinstance(source, str) else source)
        self.functions = functions
        self.next = self.last = next(self.stream)
        self.open: list[str] = []

    def take(self) -> Token:
        self.last, self.next = self.next, next(self.stream, self.next)
        return self.last

    def accept(self, sign: str) -> bool:
        return self.next.text == sign and bool(self.take())

    def since(self, first: Token) -> Span:
        return first.span.to(self.last.span)

    def fail(self, wanted: str) -> InputError:
        found = shown(self.next.text) if self.next.text else "the end"
        return InputError(f"expected {wanted} but found {found}", self.next.span)

    def finish(self) -> None:
        if self.next.text in (")", "]", ">"):
            raise InputError(f"this {self.next.text!r} closes nothing; remove it or open it", self.next.span)
        if self.next.kind != "end":
            raise self.fail("an operator or the end")

    @contextmanager
    def inside(self, opener: str) -> Iterator[None]:
        if len(self.open) >= MAX_NESTING:
            raise LimitError(f"nested more than {MAX_NESTING} deep; simplify the expression", self.last.span)
        self.open.append(opener)
        yield
        self.open.pop()

    def relation(self) -> tuple[Relation, Span] | None:
        first = self.next
        if self.accept(">"):
            if self.next.span.start != first.span.end or not self.accept("="):
                raise InputError("this '>' closes no bracket; a claim uses =, <= or >=", first.span)
            return ">=", self.since(first)
        signs: tuple[Relation, ...] = ("=", "<=", ">=")
        return next(((sign, first.span) for sign in signs if self.accept(sign)), None)

    def expression(self) -> Node:
        first, terms = self.next, [self.term()]
        while self.next.text in ("+", "-"):
            terms.append(self.term())
        return tree.Add(tuple(terms), span=self.since(first)) if len(terms) > 1 else terms[0]

    def term(self) -> Node:
        first, negative = self.next, False
        while self.next.text in ("+", "-"):
            negative ^= self.take().text == "-"
        body = self.product()
        return tree.Neg(body, span=self.since(first)) if negative else body

    def product(self) -> Node:
        """`*`, `/` and `.` share one level and read from the left, so x.x'*y.y' and 1/2·t mean what they say."""
        first, factors, contractions = self.next, [self.power()], 0

        def joined() -> Node:
            return tree.Mul(tuple(factors), span=self.since(first)) if len(factors) > 1 else factors[0]

        while True:
            if self.next.text == ".":
                operands = [joined()]
                while self.accept("."):
                    operands.append(self.power())
                factors, contractions = [tree.Dot(tuple(operands), span=self.since(first))], contractions + 1
                if contractions + len(self.open) > MAX_NESTING:
                    raise LimitError("too many contractions in one product; put each in parentheses", self.last.span)
            elif self.accept("/"):
                divisor = self.power()
                factors.append(tree.Inverse(divisor, span=divisor.span))
            elif self.accept("*") or self.juxtaposed(factors[-1]):
                factors.append(self.power())
            else:
                return joined()

    def juxtaposed(self, previous: Node) -> bool:
        """Whether a factor follows with no sign, as in `2t` or `t(1+h1)`."""
        text = self.next.text
        opens_norm = text == "|" and self.open[-1:] != ["|"]
        if not (self.next.kind == "name" or text in ("(", "[", "<", "√", "∂") or opens_norm):
            return False
        if isinstance(previous, tree.Inverse) and text not in ("E", "<"):
            raise InputError("a/b c has two readings; write a/(b*c) or a/b*c", self.next.span)
        if isinstance(previous, tree.Mean) and self.last.text == ">" and text == "<":
            raise InputError("E<A><B> has two readings; write E[<A>*<B>] or E<A>*<B>", self.next.span)
        return True

    def power(self) -> Node:
        first = self.next
        if self.accept("-"):
            with self.inside(self.open[-1] if self.open else ""):
                return tree.Neg(self.power(), span=self.since(first))
        base = self.atom()
        if not self.accept("^"):
            return base
        with self.inside(self.open[-1] if self.open else ""):
            return tree.Pow(base, self.power(), span=self.since(first))

    def enclosed(self, *, pairs: bool = False) -> list[Node]:
        """What stands between the next token and its partner, split at commas. `pairs` admits diff(A, (t, 2))."""
        opener = self.take()
        with self.inside(opener.text):
            items = [self.expression()]
            while self.accept(","):
                items += self.enclosed() if pairs and self.next.text == "(" else [self.expression()]
        closer = _CLOSERS[opener.text]
        if self.next.kind == "end":
            strict = " (a claim uses =, <= or >=)" if closer == ">" else ""
            raise InputError(f"this {opener.text!r} is never closed; add {closer!r}{strict}", opener.span)
        if not self.accept(closer):
            raise self.fail(f"{closer!r}, to close the {opener.text!r} of column {opener.span.column},")
        return items

    def atom(self) -> Node:
        first = self.next
        if first.kind == "number":
            return tree.Number(exact(self.take().text, name="the number", span=first.span), span=first.span)
        if first.kind == "name":
            return self.named()
        if first.text in ("√", "∂"):
            with self.inside(self.open[-1] if self.open else ""):
                return self.root() if self.take().text == "√" else self.partial()
        if first.text not in _CLOSERS:
            raise self.fail("a number, a name or a bracket")
        body, *others = self.enclosed()
        if others:
            raise InputError("a comma separates only a function's arguments; write x.y for a product", others[0].span)
        if first.text == "<":
            return self.component(tree.Bracket(body, span=self.since(first)), first)
        if first.text == "|" and not isinstance(body, tree.Norm):
            return tree.Norm(body, span=self.since(first))
        return self.component(body, first) if first.text == "(" else body

    def root(self) -> Node:
        first = self.last
        return tree.Call("sqrt", (self.atom(),), span=self.since(first))

    def partial(self) -> Node:
        """∂t F, ∂_t F, ∂_{h1} F and ∂²_{h1} F."""
        first, order = self.last, self.order()
        self.accept("_")
        braced = self.accept("{")
        if self.next.kind != "name":
            raise self.fail("the variable of ∂")
        variable = self.take().text
        if braced and not self.accept("}"):
            raise self.fail("'}'")
        order *= self.order()
        body = self.atom()
        if self.next.text == "^":
            raise InputError("∂t F^2 has two readings; write (∂t F)^2 or ∂t (F^2)", self.next.span)
        return tree.Diff(body, (variable,) * order, span=self.since(first))

    def order(self) -> int:
        return whole(self.take().text, name="order", most=MAX_ORDER) if self.accept("^") else 1

    def named(self) -> Node:
        first = self.take()
        if first.text == "E":
            return self.mean(first)
        primes = len(self.take().text) if self.next.kind == "primes" else 0
        if first.text in self.functions and self.next.text == "(":
            return tree.Call(first.text, tuple(self.enclosed()), primes, span=self.since(first))
        if first.text not in KEYWORDS:
            return self.component(tree.Name(first.text, primes, span=self.since(first)), first)
        if primes or self.next.text != "(":
            raise InputError(f"{first.text} is a function; write {first.text}(…)", first.span)
        function = _SYNONYMS.get(first.text, first.text)
        arguments = self.enclosed(pairs=function == "diff")
        return self.component(_apply(function, arguments, self.since(first)), first)

    def component(self, body: Node, first: Token) -> Node:
        """`A[i, j]` is an entry; `A[1 + t]` and `A [t]` are products."""
        span = self.next.span
        if span.start != self.last.span.end or not _INDICES.match(span.text, span.start):
            return body
        return tree.Component(body, tuple(map(_bare_name, self.enclosed())), span=self.since(first))

    def mean(self, first: Token) -> Node:
        opener = self.next.text
        if opener not in _CLOSERS:
            raise InputError("E takes a mean; write E<…> or E[…]", first.span)
        body = self.power() if opener == "|" else self.atom()
        if opener == "[":
            return self.component(tree.Mean(body, span=self.since(first)), first)
        if self.next.text == "^":
            inner = "<A>" if opener == "<" else "(A)"
            message = f"E{inner}^2 has two readings; write E[{inner}^2] or (E{inner})^2"
            raise InputError(message, first.span.to(self.next.span))
        return tree.Mean(body, span=self.since(first))


def _apply(function: str, arguments: list[Node], span: Span) -> Node:
    body, *rest = arguments
    if function in ("diff", "sum", "max", "min"):
        if not rest:
            raise InputError(f"{function} takes two or more arguments, as in {function}(A, b)", span)
    elif len(arguments) != (count := SHORTHANDS[function][0] if function in SHORTHANDS else 1):
        raise InputError(f"{function} takes {count} argument{'s' * (count > 1)}, not {len(arguments)}", span)
    if function == "diff":
        return tree.Diff(body, _variables(rest), span=span)
    if function == "sum":
        return tree.Sum(body, tuple(map(_bare_name, rest)), span=span)
    if function == "abs":
        return tree.Norm(body, span=span)
    if function in SHORTHANDS:
        node = SHORTHANDS[function][1](*arguments)
        if any(islice(tree.walk(node), MAX_SHORTHAND_NODES, None)):
            raise LimitError(f"{function} expands to more than {MAX_SHORTHAND_NODES} symbols; nest it less", span)
        return replace(node, span=span)
    return tree.Call(function, tuple(arguments), span=span)


def _variables(arguments: list[Node]) -> tuple[str, ...]:
    """The variables of diff, where `h1, 3` stands for `h1, h1, h1`."""
    variables: list[str] = []
    for previous, argument in zip([None, *arguments], arguments, strict=False):
        if isinstance(argument, tree.Number) and isinstance(previous, tree.Name):
            variables += [previous.name] * (whole(argument.value, name="order", most=MAX_ORDER) - 1)
        else:
            variables.append(_bare_name(argument))
        if len(variables) > MAX_ORDER:
            raise LimitError(f"a derivative's order is at most {MAX_ORDER}; take fewer", argument.span)
    return tuple(variables)


def _bare_name(node: Node) -> str:
    if not isinstance(node, tree.Name) or node.primes:
        raise InputError("expected the name of a variable or an index here, as in diff(F, t) or x[i]", node.span)
    return node.name
