"""TeX's conditionals, and those of ifthen and etoolbox. Of one that cannot be evaluated, every branch is read."""

import operator
import re
from collections.abc import Iterator, Mapping
from itertools import islice

from hjsym.latex.source.macro_definitions import Macro
from hjsym.latex.source.tokens import LOST, Stream, Token, source_of

_MAX_STEPS = 200  # macros expanded in search of one operand
_MAX_DIGITS = 10
_MAX_NESTING = 50

_PRIMITIVE = re.compile(r"\\if(|x|num|dim|odd|case|cat|csname|defined|true|false|[mvh]mode|inner)")
_BRANCH_ENDS = (r"\else", r"\or", r"\fi")
_NO_CONDITIONALS = (r"\iff", r"\@ifnextchar")
_OTHERS = (*_BRANCH_ENDS, r"\unless")
_COMPARISONS = {"<": operator.lt, "=": operator.eq, ">": operator.gt}
_CONNECTIVES = {r"\and": operator.and_, r"\or": operator.or_}
_CONSTANTS = {r"\iftrue": True, r"\iffalse": False, r"\ifmmode": True}
_NEVER_DEFINED = re.compile(r"(?i)\\.*(undef|unknown|notdefined)")
_SET_OUTSIDE = re.compile(  # by the engine, the class or a common package
    r"\\(pdf(output|tex|info)|XeTeX|directlua|luatex|HCode|hyper|math[a-z]+$|(chapter|(sub)*section|(eq|h)ref|url)$)"
)
_NAME = re.compile(r"\\(@?if|If(?!FileExists|(No)?Value|Boolean)[A-Z]|whiledo$|notblank$)")


class _Unknown(Exception):
    """The condition depends on something that only a run of TeX could tell."""


class Conditionals:
    """Takes the branches that TeX would not read out of `stream`."""

    def __init__(self, stream: Stream, macros: Mapping[str, Macro]) -> None:
        self.stream, self.macros = stream, macros
        self.operands = _Operands(stream, macros)
        self.doubts: list[str] = []
        """For each open conditional, why it or one around it has no known value; "" if all have one."""
        self.is_known: list[bool] = []
        self.file_ends: list[Token] = []
        """The last token of each open file. No branch goes past one."""

    @property
    def doubt(self) -> str:
        return self.doubts[-1] if self.doubts else ""

    def built_name(self) -> str:
        return self.operands.built_name()

    def close_to(self, depth: int) -> None:
        del self.doubts[depth:], self.is_known[depth:]

    def forget_doubts(self) -> None:
        """A command of the preamble may only have looked like a conditional, and so never be closed."""
        self.close_to(self.doubts.count(""))

    def handles(self, name: str) -> bool:
        return (bool(_NAME.match(name)) and name not in _NO_CONDITIONALS) or name in _OTHERS

    def obey(self, token: Token) -> Iterator[Token]:
        """Yields `token` itself if its value is unknown, so that no formula around it is read as whole."""
        if token.text in _BRANCH_ENDS:
            yield from self._end_branch(token)
        elif self._takes_arguments(token.text):
            yield from self._with_arguments(token)
        else:
            try:
                skips = self._branch_number(token.text)
            except _Unknown:
                yield self._open_unknown(token)
            else:
                yield from self._enter(token, skips)

    def _takes_arguments(self, name: str) -> bool:
        is_switch = _PRIMITIVE.fullmatch(name) or name in self.macros or name == r"\unless"
        return not is_switch and self.stream.peek() == "{"

    def _branch_number(self, name: str) -> int:
        """The number of the branch to take, from 0. A negative one means that after \\else."""
        if name == r"\ifcase":
            return self.operands.number()
        if name == r"\unless":
            return -self.operands.primitive(self.operands.meaning(source_of(self.stream.argument())))
        return self.operands.primitive(name) - 1

    def _enter(self, token: Token, skips: int) -> Iterator[Token]:
        while skips:
            end = self._skip_branch()
            if end in ("", r"\fi"):
                yield from _unclosed(token, end)
                return
            skips = 0 if end == r"\else" else skips - 1
        self.doubts.append(self.doubt)
        self.is_known.append(True)

    def _open_unknown(self, token: Token) -> Token:
        self.doubts.append(f"the condition {token.text} cannot be evaluated")
        self.is_known.append(False)
        return token

    def _end_branch(self, token: Token) -> Iterator[Token]:
        if not self.doubts or (token.text != r"\fi" and not self.is_known[-1]):
            return
        self.close_to(-1)
        end = token.text
        while end not in ("", r"\fi"):
            end = self._skip_branch()
        yield from _unclosed(token, end)

    def _skip_branch(self) -> str:
        """The command that ends the branch; "" if the file ends first."""
        depth, previous = 0, ""
        while (token := self.stream.take_words()) and token not in self.file_ends[-1:]:
            name = self.operands.meaning(token.text)
            if name in _BRANCH_ENDS and not depth:
                return name
            if name.startswith(r"\if") and self.handles(name) and previous not in (r"\newif", r"\let"):
                is_macro = name in self.macros and not self.macros[name].final
                depth += not (is_macro or self._takes_arguments(name))
            depth -= name == r"\fi"
            previous = name
        return ""

    def _with_arguments(self, token: Token) -> Iterator[Token]:
        """\\ifthenelse, or an unknown test, of which any argument but the first or a lone operand may be a branch."""
        stream = self.stream
        is_ifthenelse = token.text == r"\ifthenelse"
        groups = [stream.argument(long=True) for _ in range(3 * is_ifthenelse)]
        while not is_ifthenelse and stream.peek() == "{":
            groups.append(stream.argument(long=True))
        try:
            if not is_ifthenelse:
                raise _Unknown
            stream.put_back(groups[1] if _Operands(Stream(groups[0]), self.macros).test() else groups[2])
        except _Unknown:
            branches = [group for group in groups[1:-2] if len(group) > 1] + groups[-2:]
            stream.put_back([*(part for group in branches for part in group), token._replace(text=r"\fi")])
            yield self._open_unknown(token)


def _unclosed(token: Token, end: str) -> Iterator[Token]:
    if not end:
        yield Token(rf"{LOST}{token.text} hides the rest of the file; close it with \fi", token.span)


class _Operands:
    """Reads a condition from `stream` and gives its value, or raises `_Unknown`."""

    def __init__(self, stream: Stream, macros: Mapping[str, Macro]) -> None:
        self.stream, self.macros = stream, macros
        self.last_built = ""

    def meaning(self, name: str) -> str:
        """The built-in command that `name` was made equal to, or else `name`."""
        macro = self.macros.get(name) if name.startswith("\\") else None
        return macro.body[0].text if macro and macro.final else name

    def built_name(self) -> str:
        """What stands before \\endcsname, as a command."""
        self.last_built = "\\" + self._text(self.stream.until(r"\endcsname"))
        return self.last_built

    def primitive(self, name: str) -> bool:
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        match name:
            case r"\ifnum":
                return self._comparison()
            case r"\ifodd":
                return self.number() % 2 == 1
            case r"\ifdefined":
                return self._is_defined(source_of(self.stream.argument()))
            case r"\ifcsname":
                return self._is_defined(self.built_name())
            case r"\ifx":
                return self._are_alike(*(token.text for token in islice(self.stream, 2)))
            case r"\if":  # commands have no character code, so to \if they are all equal
                return self._expanded()[:1] == self._expanded()[:1]
        raise _Unknown

    def test(self, depth: int = 0) -> bool:
        """A condition of \\ifthenelse. Its connectives apply from left to right."""
        value = self._simple_test(depth)
        while connective := _CONNECTIVES.get(self.stream.peek().lower()):
            self.stream.take()
            value = connective(value, self._simple_test(depth))
        if self.stream.peek() != (r"\)" if depth else ""):
            raise _Unknown
        self.stream.take()
        return value

    def _simple_test(self, depth: int) -> bool:
        stream, is_negated = self.stream, False
        while stream.accept(r"\not") or stream.accept(r"\NOT"):
            is_negated = not is_negated
        if depth < _MAX_NESTING and stream.accept(r"\("):
            value = self.test(depth + 1)
        elif stream.accept(r"\boolean"):
            value = self.primitive(self.meaning(r"\if" + self._text(stream.argument())))
        elif stream.accept(r"\isundefined"):
            value = not self._is_defined(source_of(stream.argument()))
        elif stream.accept(r"\isempty"):
            value = not self._text(stream.argument())
        elif stream.accept(r"\equal"):
            value = self._are_equal(self._text(stream.argument()), self._text(stream.argument()))
        else:
            value = self.primitive(r"\ifodd" if stream.accept(r"\isodd") else r"\ifnum")
        return value != is_negated

    def number(self) -> int:
        digits = ""
        while (text := self._expanded(keep=True)) in ("+", "-", " ", r"\number") and len(digits) < _MAX_DIGITS:
            digits += "-" * (text == "-")
            self.stream.take()
        while self._expanded(keep=True).isdecimal() and len(digits) < _MAX_DIGITS:
            digits += self._expanded()
        if not digits.lstrip("-"):
            raise _Unknown
        return (-1 if digits.count("-") % 2 else 1) * int(digits.lstrip("-"))

    def _comparison(self) -> bool:
        left = self.number()
        if not (compare := _COMPARISONS.get(self.stream.peek())):
            raise _Unknown
        self.stream.take()
        return bool(compare(left, self.number()))

    def _is_defined(self, name: str) -> bool:
        macro = self.macros.get(name)
        if (macro and macro.is_uncertain) or (not macro and _SET_OUTSIDE.match(name)):
            raise _Unknown
        if not macro:
            return rf"\begin{{{name[1:]}}}" in self.macros
        return not _NEVER_DEFINED.match(self.meaning(name))

    def _are_alike(self, *names: str) -> bool:
        """\\ifx. A command that the author has not defined is taken as undefined, if that is what is asked."""
        if len(names) < 2:
            raise _Unknown
        first, second = (self.macros[name].spelling() if self._is_defined(name) else None for name in names)
        if first and second:
            return first == second
        one, other = map(self.meaning, names)
        if first or second or one[:1] != "\\" or other[:1] != "\\":
            return one == other
        is_relaxed = (one, other) == (self.last_built, r"\relax")  # \csname makes an undefined name \relax
        return one == other or is_relaxed or any(map(_NEVER_DEFINED.match, (one, other)))

    def _are_equal(self, left: str, right: str) -> bool:
        if left != right and left and right and "\\" in left + right:
            raise _Unknown  # such as \jobname
        return left == right

    def _text(self, tokens: list[Token]) -> str:
        inner, parts = _Operands(Stream(tokens), self.macros), list[str]()
        while len(parts) < _MAX_STEPS and (text := inner._expanded(is_strict=False)):
            parts.append(text)
        return "".join(parts).strip()

    def _expanded(self, *, keep: bool = False, is_strict: bool = True) -> str:
        """The next token that is no simple macro. With `keep` it stays in the stream."""
        for _ in range(_MAX_STEPS):
            if not (token := self.stream.take()):
                return ""
            name = r"\c@" + source_of(self.stream.argument()) if token.text == r"\value" else token.text
            macro = self.macros.get(name)
            if name == r"\detokenize":
                self.stream.put_back([token._replace(text="x")] if self.stream.argument() else [])
            elif macro and not (macro.parameters or macro.final or macro.is_uncertain):
                self.stream.put_back([Token(text, token.span) for text, _ in macro.body])
            elif macro and macro.is_uncertain and is_strict:
                raise _Unknown
            else:
                self.stream.put_back([token._replace(text=name)] if keep else [])
                return name
        return name
