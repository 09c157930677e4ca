"""Expansion of an author's macros, conditionals and included files. No TeX program is run."""

from collections import ChainMap
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from hjsym.errors import InputError, LimitError, Span, shown
from hjsym.latex.source.macro_definitions import ABSENT, DEFINERS, PACKAGE_MACROS, Macro, Parameter, literal
from hjsym.latex.source.tokens import FAULT, Stream, Token, Unclosed, source_of, tokenize
from hjsym.support.files import read_text

MAX_EXPANSION = 20_000  # tokens that one use of a macro may add
MAX_INCLUDES = 2_000

_UNDECIDABLE = "if ifx ifnum ifdim ifodd ifcase ifcat ifcsname ifvmode ifhmode ifinner ifpdf ifxetex ifluatex"
_CONDITIONALS = {"\\" + name for name in f"iftrue iffalse ifmmode ifdefined {_UNDECIDABLE}".split()}
_INCLUDES = {r"\input": 1, r"\include": 1, r"\subfile": 1, r"\import": 2, r"\subimport": 2}
_TESTS = {
    rf"\If{test}{branches}": (test != "NoValue", branches)
    for test in ("Value", "NoValue", "Boolean")
    for branches in ("T", "F", "TF")
}
_OPENERS = {"}": "{", r"\endgroup": r"\begingroup"}


@cache
def _package_macros() -> dict[str, Macro]:
    expander = Expander(literal(PACKAGE_MACROS), {})
    list(expander)
    return expander.own


class Expander:
    """Iterates over tokens with every known macro replaced. What cannot be expanded becomes a FAULT token."""

    def __init__(self, tokens: Iterable[Token], inherited: dict[str, Macro] | None = None) -> None:
        self.stream = Stream(tokens)
        self.own: dict[str, Macro] = {}
        self.macros = ChainMap(self.own, _package_macros() if inherited is None else inherited)
        self.groups: list[tuple[str, dict[str, Macro | None]]] = []
        """Each open group's opener, and the meanings to restore when it closes."""
        self.branches: list[bool] = []
        """For each open conditional, whether its value is known."""
        self.files: list[Path] = []
        self.includes = self.added = 0
        self.budget = MAX_EXPANSION

    @classmethod
    def of_file(cls, path: Path) -> "Expander":
        expander = cls([])
        expander.stream.sources.append(expander._reading(path, read_text(path)))
        return expander

    def expand(self, text: str) -> list[Token]:
        """`text` under the macros that are in force now."""
        other = Expander(literal(text))
        other.macros.maps.insert(1, self.own)
        return list(other)

    def __iter__(self) -> Iterator[Token]:
        stream = self.stream
        while True:
            if not stream.pending:
                self.added = 0
            if not (token := stream.take()):
                return
            if token.text[0] not in "\\{}":
                yield token
                continue
            try:
                yield from self._command(token)
            except Unclosed as unclosed:
                yield from self._recover(token, unclosed.tokens)

    def _recover(self, token: Token, unread: list[Token]) -> Iterator[Token]:
        """Go on after a command whose argument never ends, unless rereading would take quadratic time."""
        yield Token(f"{FAULT}unbalanced braces: the argument of {token.text} is never closed", token.span)
        self.includes += len(unread) // 1_000
        if self.includes > MAX_INCLUDES:
            raise LimitError("too many arguments are never closed; balance the braces", token.span)
        self.stream.put_back(unread)

    def _command(self, token: Token) -> Iterator[Token]:
        name = token.text
        if name in (r"\begin", r"\end"):
            yield from self._environment(token)
        elif macro := self.macros.get(name):
            if macro.final:
                yield from self._built_in(Token(macro.body[0].text, token.span))
            else:
                yield from self._replace(token, macro)
        else:
            yield from self._built_in(token)

    def _built_in(self, token: Token) -> Iterator[Token]:
        name = token.text
        if name in DEFINERS:
            for defined, macro in DEFINERS[name](self.stream):
                if name != r"\providecommand" or defined not in self.own:
                    self._define(defined, macro, everywhere=name in (r"\gdef", r"\xdef"))
        elif name == r"\let":
            self._alias(token)
        elif name in _CONDITIONALS or name in (r"\else", r"\fi"):
            yield from self._conditional(token)
        elif name in _TESTS:
            self._test(*_TESTS[name])
        elif name == r"\@ifnextchar":
            wanted, *branches = (self.stream.argument() for _ in range(3))
            self.stream.put_back(branches[self.stream.peek() != source_of(wanted)])
        elif name in _INCLUDES or name in (r"\usepackage", r"\RequirePackage"):
            yield from self._include(token)
        elif name in (r"\csname", r"\expandafter"):
            yield from self._built_name(token)
        elif name == r"\endinput":
            self._end_file()
        elif name == r"\global":
            groups, self.groups = self.groups, []
            if self.stream.peek() in (r"\def", r"\let", r"\long"):
                self.stream.accept(r"\long")
                yield from self._built_in(self.stream.take() or token._replace(text=r"\relax"))
            self.groups = groups
        else:
            if name in _OPENERS.values():
                self.groups.append((name, {}))
            elif name in _OPENERS and self.groups and self.groups[-1][0] == _OPENERS[name]:
                self._close_group()
            yield token

    def _built_name(self, token: Token) -> Iterator[Token]:
        """\\csname, alone or after \\expandafter. Any other \\expandafter stays, and is not understood."""
        held = self.stream.argument() if token.text == r"\expandafter" else []
        if token.text == r"\csname" or self.stream.accept(r"\csname"):
            held.append(Token("\\" + source_of(self.stream.until(r"\endcsname")), token.span))
        else:
            yield token
        self.stream.put_back(held)

    def _environment(self, token: Token) -> Iterator[Token]:
        """`\\begin{name}` becomes one token."""
        name = source_of(self.stream.argument())
        whole = Token(f"{token.text}{{{name}}}", token.span)
        macro = self.macros.get(whole.text)
        if token.text == r"\begin":
            self.groups.append((whole.text, {}))
        elif name == "document":
            self._end_file()
        elif (opener := rf"\begin{{{name}}}") in [group[0] for group in self.groups[-20:]]:
            while self._close_group() != opener:
                pass
        yield from self._replace(whole, macro) if macro else [whole]

    def _close_group(self) -> str:
        opener, earlier = self.groups.pop()
        for name, macro in earlier.items():
            if macro:
                self.own[name] = macro
            else:
                self.own.pop(name, None)
        return opener

    def _define(self, name: str, macro: Macro, *, everywhere: bool = False) -> None:
        if not name.startswith("\\"):
            return
        if self.branches and not self.branches[-1] and name in self.own:
            # Both branches of an unknown conditional are read, so neither meaning can be trusted.
            macro = Macro(literal(name), final=True)
        if self.groups and not everywhere:
            self.groups[-1][1].setdefault(name, self.own.get(name))
        self.own[name] = macro

    def _alias(self, token: Token) -> None:
        name = source_of(self.stream.argument())
        self.stream.accept("=")
        self.stream.peek()
        target = self.stream.take() or token
        self._define(
            name, self.macros.get(target.text) or Macro([target], final=target.text[1:] not in ("begin", "end"))
        )

    def _replace(self, token: Token, macro: Macro) -> Iterator[Token]:
        if not all(self.stream.accept(wanted.text) for wanted in macro.prefix):
            yield Token(f"{FAULT}this use of {token.text} does not match its definition", token.span)
            return
        arguments = {str(place): self._argument(part, token) for place, part in enumerate(macro.parameters, 1)}
        result: list[Token] = []
        body = iter(macro.body)
        for text, _ in body:
            if text == "#" and (text := next(body, token).text) in arguments:
                result += arguments[text]
            else:
                result.append(Token(text, token.span))
            if len(result) > MAX_EXPANSION + sum(map(len, arguments.values())):
                break
        self.added += 1 + max(0, len(result) - sum(map(len, arguments.values()))) + len(result) // 20
        if self.added <= self.budget:
            self.stream.put_back(result)
            return
        self.stream.pending.clear()
        reason = f"the macro {token.text} never ends, or expands to more than {self.budget} tokens"
        self.budget = max(MAX_EXPANSION // 10, self.budget // 2)  # an endless macro tends to be in every display
        yield Token(FAULT + reason, token.span)

    def _argument(self, parameter: Parameter, use: Token) -> list[Token]:
        stream, absent = self.stream, [Token(ABSENT, use.span)]
        match parameter.kind:
            case "optional":
                given = stream.optional()
                return [Token(text, use.span) for text, _ in parameter.tokens] if given is None else given
            case "star":
                return [Token("*", use.span)] if stream.accept("*") else absent
            case "group":
                return stream.argument() if stream.peek() == "{" else absent
            case "delimited":
                return stream.until(*(token.text for token in parameter.tokens), long=True)
        return stream.argument(long=True)

    def _test(self, wants_value: bool, branches: str) -> None:
        has_value = [token.text for token in self.stream.argument()] != [ABSENT]
        bodies = {branch: self.stream.argument() for branch in branches}
        self.stream.put_back(bodies.get("T" if has_value == wants_value else "F", []))

    def _conditional(self, token: Token) -> Iterator[Token]:
        name = token.text
        if name in (r"\else", r"\fi"):
            if self.branches and (name == r"\fi" or self.branches[-1]):
                self.branches.pop()
                if name == r"\else":
                    self._skip_branch(r"\fi")
            return
        value = {r"\iftrue": True, r"\ifmmode": True, r"\iffalse": False}.get(name)
        if name == r"\ifdefined":
            value = source_of(self.stream.argument()) in self.own
        elif name == r"\if" and self.stream.accept("0"):
            value = self.stream.accept("0")
        if value is None:
            yield token
        if value is not False or self._skip_branch(r"\else", r"\fi") == r"\else":
            self.branches.append(value is not None)

    def _skip_branch(self, *stops: str) -> str:
        depth = 0
        while token := self.stream.take():
            macro = self.macros.get(token.text) if token.text[0] == "\\" else None
            name = macro.body[0].text if macro and macro.final else token.text
            if name in stops and not depth:
                return name
            depth += (name in _CONDITIONALS) - (name == r"\fi")
        return ""

    def _include(self, token: Token) -> Iterator[Token]:
        if not self.files:
            yield token
        elif token.text not in _INCLUDES:
            self.stream.optional()
            for name in reversed(source_of(self.stream.argument()).split(",")):
                if path := self._find(f"{name.strip()}.sty"):
                    yield from self._open(path, token)
        elif path := self._find(f"{(name := self._file_name(token))}.tex") or self._find(name):
            yield from self._open(path, token)
        else:
            yield Token(f"{FAULT}cannot find the included file {shown(name)}", token.span)

    def _file_name(self, token: Token) -> str:
        parts = []
        for _ in range(_INCLUDES[token.text]):
            if self.stream.peek() == "{":
                name = self.stream.argument()
            else:
                name = []
                while (letter := self.stream.take()) and letter.text[0] not in " \\%{}":
                    name.append(letter)
                self.stream.put_back([letter] if letter else [])
            parts.append("".join(map(self._spelling, name)).strip(' "'))
        return str(Path(*parts))

    def _spelling(self, token: Token) -> str:
        """A token of a file's name: a macro's text, or the character as it was typed."""
        if macro := self.macros.get(token.text):
            return source_of(macro.body)
        typed = token.span.text[token.span.start : token.span.end]
        return typed if len(typed) == 1 and not typed.isascii() else token.text

    def _find(self, name: str) -> Path | None:
        import os.path

        candidates = (folder.parent / name for folder in (*self.files[:1], *self.files[-1:]))
        return next(filter(os.path.isfile, candidates), None)

    def _open(self, path: Path, token: Token) -> Iterator[Token]:
        self.includes += 1
        if self.includes > MAX_INCLUDES:
            raise LimitError(f"more than {MAX_INCLUDES} files are included; check the parts one by one", token.span)
        try:
            if any(path.samefile(other) for other in self.files):
                raise InputError(f"{path} includes itself")
            text = read_text(path)
        except InputError as error:
            yield Token(FAULT + error.message, token.span)
            return
        self.stream.sources += [iter(self.stream.pending[::-1]), self._reading(path, text)]
        self.stream.pending.clear()

    def _reading(self, path: Path, text: str) -> Iterator[Token]:
        self.files.append(path)
        yield from tokenize(Span(text, 0, len(text), str(path)))
        yield Token(" ", Span(text, len(text), len(text), str(path)))
        self.files.pop()

    def _end_file(self) -> None:
        self.stream.pending.clear()
        if self.stream.sources:
            for _ in self.stream.sources.pop():
                pass
