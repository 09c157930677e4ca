"""Markdown and notebooks, as blogs and Jupyter write them."""

import json

import pytest

from hjsym.errors import InputError
from hjsym.latex.source.pieces import Boundary, Directive, Display, Gap, Prose
from hjsym.latex.source.scanner import Source
from hjsym.latex.source.tokens import source_of, typed


@pytest.fixture
def pieces(tmp_path):
    def read(text, name="post.md"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return list(Source(tmp_path / name))

    return read


def formulas(pieces):
    """Displays in square brackets and inline formulas in round ones, without spaces."""
    found = []
    for piece in pieces:
        if isinstance(piece, Display):
            found.append(f"[{source_of(piece.tokens)}]")
        elif isinstance(piece, Prose):
            found += [f"({one.text})" for one in piece.formulas]
        elif isinstance(piece, Gap):
            found.append("!")
    return "".join(found).replace(" ", "")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Let $$n$$ be large,\n\n$$ a=b $$\n\nand $$m$$ too.", "(n)[a=b](m)"),
        ("Let $n$ and $ m $ be such that $$a=b$$ holds.", "(n)(m)[a=b]"),
        ("So $$\na=b\n$$ and $$c=d \\tag{1}$$ hold.", r"[a=b][c=d\tag{1}]"),
        ("$$\na=b\n\n=c\n$$", "[a=b=c]"),
        (r"$$ \begin{align} a&=b \\ &=c \end{align} \tag{2} $$", r"[a&=b\\&=c\tag{2}]"),
        ("\\begin{equation}\\label{e} a=b \\tag{3}\\end{equation}", r"[a=b\tag{3}]"),
        (r"\(n\) and \[a=b\] but \[1\] \[[pdf](http://a/b_c)\]", "(n)[a=b]"),
        (r"\\(n\\) and \\[a\_i\\,x=\\{b^\*\\}\\\\c\\]", r"(n)[a_i\,x=\{b^*\}\\c]"),
        ("> **Lemma.** Then\n> $$\n> a\n> &lt; b\n> $$", "[a<b]"),
        ("It costs $5 or $10, 50% of \\$3, and $x$ {{ site.url }}.", "(x)"),
        ("`$a$` and\n```python\n$$b$$\n```\n<!-- $$c$$ -->\n<pre>$d$</pre> $e<f$, $g>h$", "(e<f)(g>h)"),
        ("```math\na=b\n```\nand $`n`$", "[a=b](n)"),
        ("```{math}\n:label: one\na=b\n```\n```{note}\n$n$\n```", r"[a=b\label{one}](n)"),
        ("$$\na=b\n$$ {#eq-one}", r"[a=b\label{eq-one}]"),
        ('<script type="math/tex; mode=display">a=b</script>{% katex %}n{% endkatex %}', "[a=b](n)"),
        ("$$\\newcommand{\\a}{x}$$\n\n\\newcommand{\\b}{y}\n${\\def\\c{z}}$\n\n$$\\a\\b\\c$$", "({})[xyz]"),
        ("---\ntitle: $t$\nheader-includes:\n  - \\newcommand{\\a}{x}\n---\n$\\a$", "(x)"),
        (r"$\def\[{[}\def\({(}$ $\(a)$ and $$\[b]\tag{1}$$", r"((a))[[b]\tag{1}]"),
        ("Write \\end{document} or \\iffalse.\n\n$$a$$", "[a]"),
        ("$$a$$\n\n$$b", "[a]!"),
        ("```\n$$a$$", "!"),
        ("{{< include _absent.qmd >}}", "!"),
    ],
)
def test_formulas_are_found_and_code_is_not(pieces, text, expected):
    assert formulas(pieces(text)) == expected


def test_prose_headings_and_directives(pieces):
    text = "## The *model*\nSpins are **Ising**, see [here](http://a.b/c_d).\n<!-- hjsym: skip -->\n"
    text += "$$\\begin{align}\na\\end{align}$$"
    heading, prose, directive, display = pieces(text)
    assert (heading.title, heading.level, prose.text) == ("The model", 1, "Spins are Ising, see here.")
    assert isinstance(heading, Boundary) and isinstance(directive, Directive) and typed(directive.span) == " skip"
    assert (display.opener.text, display.tokens[-1].span.line) == (r"\begin{align}", 5)


def test_a_quarto_include_brings_its_macros(pieces):
    pieces("$$\\def\\a{x}$$", "_macros.qmd")
    assert formulas(pieces("{{< include _macros.qmd >}}\n\nSo $$\\a$$ holds.", "post.qmd")) == "[x]"


@pytest.mark.parametrize("indent", [1, None])
def test_a_notebook_has_the_lines_of_its_file(pieces, indent):
    cells = [
        {"cell_type": "markdown", "source": ["Cost: $$ é\n"]},
        {"cell_type": "code", "source": ["'$$N$$'"], "outputs": [{"text": ["$$N$$"]}]},
        {"cell_type": "markdown", "source": ["One\n", "\n", "$$ % note\n", "Q\n", "$$"]},
        {"cell_type": "code", "source": "%%latex\n\\[Z=1\\]"},
    ]
    text = json.dumps({"cells": cells}, indent=indent)
    found = pieces(text, "book.ipynb")
    assert formulas(found) == "![Q][Z=1]"
    tokens = [token for piece in found if isinstance(piece, Display) for token in piece.tokens if token.text in "QZ"]
    assert [token.span.line for token in tokens] == [text[: text.index(letter)].count("\n") + 1 for letter in "QZ"]


@pytest.mark.parametrize("text", ["", "[]", '{"cells": [1]}', '{"worksheets": []}', '{"cells": [{"source": 1}]}'])
def test_a_broken_notebook_is_refused(pieces, text):
    with pytest.raises(InputError, match="no Jupyter notebook"):
        pieces(text, "book.ipynb")


def test_an_item_stays_prose(pieces):
    assert pieces("- 50% of β is $x$")[1].text == "50% of β is $x$"
