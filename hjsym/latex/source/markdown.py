"""Markdown and notebooks as the tokens of a LaTeX manuscript, each with its place in the file that was given.

Blogs share no grammar for mathematics. This reads what MathJax, KaTeX, kramdown, Quarto and MyST have in common use.
"""

import json
import re
from collections.abc import Iterator

from hjsym.errors import InputError, Span
from hjsym.latex.source.tokens import DIRECTIVE, LOST, WORDS, Token, tokenize

MARKDOWN_SUFFIXES = (".md", ".markdown", ".qmd", ".rmd", ".ipynb")

_SAME_PARAGRAPH = r"(?!\n[ \t>]*\n)"
_CONSTRUCT = re.compile(
    rf"""^[ \t>]*(?:[-*][ ])?(?P<fence>`{{3,}}|~{{3,}})(?P<info>[^`\n]*)\n(?P<fenced>.*?)
        (?:^[ \t>]*(?P=fence)[`~]*[ \t]*$|(?P<never_closed>\Z))
    |^[ ]{{0,3}}(?P<hashes>\#{{1,6}})[ \t]+(?P<heading>[^\n]*)
    |^[ \t]*:{{3,}}(?P<division>[^\n]*)
    |^[ \t-]*(?P<definition>\\(?:(?:re)?newcommand|providecommand|DeclareMathOperator|def|let)\b
        (?:[^\n]|(?<=[{{%])\n|\n(?=[ \t]*}}))*)
    |^[ \t>]*(?P<item>[-*+]|\d{{1,3}}[.)])[ \t]
    |^\[[^\]\n^]+\]:[ \t]+(?:\#|<>|https?:)[^\n]*|^[ \t]*>[ \t>]*
    |(?P<words>[^\s`$\\<{{\[\]*_][^\n`$\\<{{\[\]*_]*(?<!\s))
    |(?P<par>[ \t]*\n(?:[ \t>]*\n)+)|(?P<space>[ \t]*\n|[ \t]+)
    |<!--[ \t]*(?i:hjsym)[ \t]*:(?P<directive>[^\n]*?)[ \t]*-->
    |<!--.*?(?:-->|(?P<comment_never_closed>\Z))
    |<script[ ]type="math/tex(?P<mode>;[ ]?mode=display)?">(?P<script>(?:(?!<script).)*?)</script>
    |<(?P<tag>pre|code|script|style)\b(?:(?!<(?P=tag)).)*?</(?P=tag)>
    |\{{%-?\s*(?P<liquid>highlight|comment)\b(?:(?!%\s*(?P=liquid)).)*?end(?P=liquid)\s*-?%\}}
    |\{{[%{{]<?\s*include(?:_relative|(?<=<[ ]include))\s+"?(?P<include>[^\s"]+)"?\s*[>%]?\}}\}}?
    |\{{%\s*(?:katex|math)(?P<katex_mode>[ ]display)?\s*%\}}(?P<katex>(?:(?!\{{%).)*?)\{{%\s*end(?:katex|math)\s*%\}}
    |(?:\$|\{{math\}})`(?P<ticked>[^`\n]+)`\$?
    |(?P<ticks>`++)(?:{_SAME_PARAGRAPH}.)+?(?<!`)(?P=ticks)(?!`)
    |\$\$(?P<dollars>(?:[^$\\]|\\.|\$(?!\$))*+)\$\$(?:[ \t]*(?:\{{\s*\#(?P<quarto>[\w:.-]+)[^}}\n]*\}}
        |\((?P<myst>[\w:.-]+)\)[ \t]*$))?
    |(?P<unpaired>\$\$)
    |\$(?!\d(?:[^$\\]|\\.)*\s\$[\w\\])(?P<dollar>(?:{_SAME_PARAGRAPH}(?:[^$\\]|\\.))++)\$(?!\d)
    |(?P<slashes>\\\\?)(?:\((?P<round>(?:{_SAME_PARAGRAPH}(?!\\\().)+?)(?P=slashes)\)
        |\[(?P<square>(?:(?![^\\](?P=slashes)\[).)+?)(?P=slashes)\])
    |(?P<environment>\\begin\{{(?P<name>[A-Za-z]+\*?)\}}.*?(?:\\end\{{(?P=name)\}}|\Z))
    |(?P<reference>\\(?:eq)?ref\{{[^}}\n]*\}})
    |</?[A-Za-z][^<>$\n]*>|\{{[%{{:\#][^\n${{}}]*\}}+|\]\([^)\]\n]*\)|\[\^[^\[\]\n]*\]:?|[*_\[\]`]|\\.?
    |(?P<other>.)""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(?=\s*[\w-]+\s*[:=]).*?\n(?:\1|\.\.\.)[ \t]*(?=\n|\Z)", re.DOTALL)
_HEADINGS = (r"\chapter", r"\section", r"\subsection", r"\subsubsection", r"\paragraph", r"\subparagraph")
_STATEMENTS = r"theorem|thm|lem(?:ma)?|prop(?:osition)?|prp|cor(?:ollary)?|def(?:inition)?|proof|remark|ex(?:ercise|r)"
_PROSE_FENCE = re.compile(rf"\{{(?:prf:\w+|{_STATEMENTS}|note|tip|hint|admonition|important|warning|solution)\}}")
_ENDS_LINE = re.compile(r"(?:[ \t.,;]|<br\s*/?>|</\w+>|\{[^}\n]*\})*(?:\n|\Z)")
_STARTS_LINE = re.compile(r"(?:[ \t>]|<[^<>]*>|[-*+] |\d+\. )*")
_ONLY_IN_DISPLAYS = re.compile(r"\\(?:tag|label|begin\{(?:equation|align|gather|multline|eqnarray|split))")
_IS_FORMULA = re.compile(r"(?s)(?!.*\]\((?:http|/|#)).*[=<>^_\\≤≥]")
_ESCAPES = {r"\_": "_", r"\*": "*", "&lt;": "<", "&gt;": ">", "&amp;": "&", "<br>": "", "<br/>": "", "<br />": ""}
_ESCAPE = re.compile("|".join(map(re.escape, [r"\\", *_ESCAPES])))
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"(?P<is_key>\s*:)?')


def markdown_tokens(whole: Span) -> Iterator[Token]:
    """A notebook that cannot be read is refused at once, before any token is asked for."""
    if (whole.file or "").lower().endswith(".ipynb"):
        return _Page(*_notebook(whole), is_kramdown=False).all_tokens()
    return _Page(whole, whole.text, [(0, whole.end)], is_kramdown=_is_kramdown(whole)).all_tokens()


def _is_kramdown(whole: Span) -> bool:
    """Whether $$…$$ within a line is inline mathematics, as in Jekyll. Authors elsewhere use single dollars for it."""
    doubles = whole.text.count("$$")
    return not (whole.file or "").lower().endswith("qmd") and whole.text.count("$") - 2 * doubles < doubles


class _Page:
    """`text` is as long as the text of `whole`, and is what is read. No construct outlasts its cell."""

    def __init__(self, whole: Span, text: str, cells: list[tuple[int, int]], *, is_kramdown: bool) -> None:
        self.whole, self.text, self.cells, self.is_kramdown = whole, text, cells, is_kramdown

    def all_tokens(self) -> Iterator[Token]:
        for start, end in self.cells:
            if front := _FRONT_MATTER.match(self.text, start, end):
                for match in _CONSTRUCT.finditer(self.text, *front.span()):
                    yield from self._latex(match, "definition") if match["definition"] else ()
                start = front.end()
            yield from self._tokens(start, end)
            yield Token(r"\par", self._span(end, end))

    def _span(self, start: int, end: int) -> Span:
        return Span(self.whole.text, start, end, self.whole.file)

    def _tokens(self, start: int, end: int) -> Iterator[Token]:
        for match in _CONSTRUCT.finditer(self.text, start, end):
            kind = match.lastgroup
            if kind in ("words", "other"):
                yield Token(WORDS, self._span(*match.span()))
            elif kind in ("space", "par", "item"):
                yield Token(" " if kind == "space" else f"\\{kind}", self._span(*match.span()))
            elif kind:
                yield from self._construct(match)

    def _construct(self, match: re.Match[str]) -> Iterator[Token]:
        place = self._span(*match.span())
        if match["unpaired"] or match["never_closed"] is not None or match["comment_never_closed"] is not None:
            yield Token(f"{LOST}{match[0].split()[0][:4]} is never closed; close it", place)
        elif match["fence"]:
            yield from self._fenced(match)
        elif match["hashes"]:
            yield from (Token(text, place) for text in (_HEADINGS[len(match["hashes"]) - 1], "{"))
            yield from self._tokens(*match.span("heading"))
            yield Token("}", place)
        elif match["division"] is not None:
            yield Token(r"\par", place)
        elif match["directive"]:
            yield Token(DIRECTIVE, self._span(*match.span("directive")))
        elif match["include"]:
            yield from (Token(text, place) for text in (r"\input", "{", *match["include"], "}"))
        elif match.lastgroup in ("definition", "environment", "reference"):
            yield from self._latex(match, match.lastgroup)
        elif match["dollars"] is not None:
            yield from self._formula(match, "dollars", is_display=not self._is_inline(match))
        elif match["square"] and not _IS_FORMULA.match(match["square"]):
            yield from self._tokens(*match.span("square"))  # escaped brackets, as in \[1\]
        elif match.lastgroup in ("script", "katex", "ticked", "dollar", "round", "square"):
            is_display = bool(match["mode"] or match["katex_mode"] or match["square"])
            yield from self._formula(match, match.lastgroup, is_display=is_display)

    def _fenced(self, match: re.Match[str]) -> Iterator[Token]:
        info = match["info"].strip().lower()
        if info in ("math", "katex") or info.startswith("{math}"):
            yield from self._formula(match, "fenced", is_display=True)
        elif info in ("{=latex}", "{=tex}"):
            yield from self._latex(match, "fenced")
        elif _PROSE_FENCE.match(info):
            yield from self._tokens(*match.span("fenced"))
        else:
            yield Token(r"\par", self._span(*match.span()))

    def _line_before(self, offset: int) -> str:
        """As far as it could be blank."""
        return self.text[max(0, offset - 200) : offset].rpartition("\n")[2]

    def _is_inline(self, match: re.Match[str]) -> bool:
        if not self.is_kramdown or match["quarto"] or _ONLY_IN_DISPLAYS.search(match["dollars"]):
            return False
        if match["dollars"].lstrip(" \t").startswith("\n"):
            return False
        starts_line = _STARTS_LINE.fullmatch(self._line_before(match.start()))
        return not (starts_line and _ENDS_LINE.match(self.text, match.end(), match.endpos))

    def _formula(self, match: re.Match[str], group: str, *, is_display: bool) -> Iterator[Token]:
        start, end = match.span(group)
        is_display = is_display or bool(_ONLY_IN_DISPLAYS.search(match[group]))
        # Unlike \[ and \(, these are never made into something else by an author.
        opener, closer = ("$$", "$$") if is_display else (r"\begin{math}", r"\end{math}")
        last = self._span(end, match.end())
        yield Token(opener, self._span(match.start(), start))
        yield from self._latex(match, group)
        option = re.match(r"(?::.*\n)*?:(?:label|name): *(\S+)", match[group])
        label = match["quarto"] or match["myst"] or (option[1] if option else "")
        if label and r"\tag" not in match[group]:
            yield from (Token(text, last) for text in (r"\label", "{", *label, "}"))
        yield Token(closer, last)

    def _latex(self, match: re.Match[str], group: str) -> Iterator[Token]:
        """The LaTeX in a group, without what is there for Markdown's sake. Each change keeps the length."""
        text = match[group]
        if match["slashes"] == r"\\" or re.search(r"\\\\\\\\|\\\\\}", text):  # every backslash before a sign is doubled
            text = re.sub(r"\\\\(\\\\|[^\w\s\\])", lambda mark: f"\\{mark[1][0]}".ljust(len(mark[0])), text)
        text = _ESCAPE.sub(lambda mark: _ESCAPES.get(mark[0], mark[0]).ljust(len(mark[0])), text)
        blanked = [r"\A(?::\w+:.*\n)+"]  # MyST's options
        if (self._line_before(match.start()) + match[0]).lstrip().startswith(">"):
            blanked.append(r"(?<=\n)[ \t]*>[ \t>]*")
        if r"\tag" in text:  # readers see the tag, so that is the display's name
            blanked.append(r"\\label\{[^{}]*\}")
        text = re.sub("|".join(blanked), lambda mark: " " * len(mark[0]), text)
        return tokenize(self._span(*match.span(group)), text)


def _notebook(whole: Span) -> tuple[Span, str, list[tuple[int, int]]]:
    """A text with each line of a cell on the line where the file has it; that text with the cells' own line
    ends, for a file that has several of them on one line; and where each cell starts and ends.
    """
    placed: list[str] = []
    read: list[str] = []
    cells, line, length = [], 1, 0
    for strings in _written_cells(whole):
        start = length
        for number, string in strings:
            gap, line = "\n" * (number - line), number
            if gap and read and read[-1].endswith("\n"):  # the file's line end stands for the cell's
                placed[-1], gap = placed[-1][:-1] + "\n", gap[1:]
            placed.append(gap + string.replace("\n", " "))
            read.append(gap + string)
            length += len(read[-1])
        cells.append((start, length))
        placed.append(" ")
        read.append("\n")
        length += 1
    return Span("".join(placed), 0, length, whole.file), "".join(read), cells


def _written_cells(whole: Span) -> list[list[tuple[int, str]]]:
    """The strings of each cell of prose, with the line of the file that each stands on."""
    line, counted = 1, 0

    def with_line(string: re.Match[str]) -> str:
        nonlocal line, counted
        line, counted = line + whole.text.count("\n", counted, string.start()), string.start()
        return string[0] if string["is_key"] else f'{{"line": {line}, "text": {string[0]}}}'

    try:
        cells = []
        for cell in json.loads(_JSON_STRING.sub(with_line, whole.text))["cells"]:
            source = cell["source"] if isinstance(cell["source"], list) else [cell["source"]]
            strings = [(string["line"], string["text"].replace("\r", "")) for string in source]
            is_magic = strings and strings[0][1].startswith(("%%latex", "%%markdown"))
            if cell["cell_type"]["text"] != "code" or is_magic:
                cells.append(strings)
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{whole.file} is no Jupyter notebook of format 4; open it in Jupyter and save it") from None
    return cells
