"""How rows, lists and remarks become links, and which label and line each link gets."""

import pytest

from hjsym.latex.atoms import spelled
from hjsym.latex.source.macro_definitions import literal
from hjsym.latex.source.macros import Expander
from hjsym.latex.source.pieces import Display
from hjsym.latex.source.scanner import Source
from hjsym.latex.statements import links_of


def links(body, environment="align"):
    pieces = Source(Expander(literal(rf"\begin{{{environment}}}{body}\end{{{environment}}}")))
    return [link for piece in pieces if isinstance(piece, Display) for link in links_of(piece)]


def outline(link):
    if link.fault:
        return "skip"
    conditions = "".join(f"[{spelled(condition)}]" for condition in link.conditions)
    return f"{spelled(link.left)}{link.relation}{spelled(link.right)}{conditions}{'?' * bool(link.doubt)}"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (r"A &= B \\ &\le C \\", "A=B B<=C"),
        (r"A &= B, \\ &= C.", "A=B B=C"),
        (r"A &= B \\ C &= D", "A=B C=D"),
        (r"A &= B \\ -C &= D", "A=B -C=D"),
        (r"A &= B \\ & -C", "A=B-C"),
        (r"A &= B \\ &\quad -C \ge 0", "A=B-C B-C>=0"),
        (r"A &= B + \\ &\quad C", "A=B+C"),
        (r"A &= B \\ &\qquad (C + D)", "A=B(C+D)"),
        (r"A &= B = \\ &= C", "A=B B=C"),
        (r"&A \\ &= B, \\ &C \\ &= D", "A=B C=D"),
        (r"&A \\ &= B \\ &C \\ &= D", "A=B C=D"),
        (r"&A \\ &= B \\ &(C) \\ &= D", "skip"),
        (r"&A = B \\ &-C = D", "skip"),
        (r"&A = B, \\ &-C = D", "A=B -C=D"),
        (r"A &= B - \\ &- C", "skip"),
        (r"A &= B & C &= D \\ G &= 0 & -J &= 0", "A=B C=D G=0 -J=0"),
        (r"A &= B & C &= D \\ &= G & &= J", "skip"),
        (r"A &= B \\[4pt] C &= D \\* [G] &= J", "A=B C=D [G]=J"),
        (r"A = B \qquad C = D; \quad G = J", "A=B C=D G=J"),
        (r"A \quad = \quad B \quad + C", "A=B+C"),
        (r"A = B \quad\text{and}\quad C = D", "A=B C=D"),
        (r"A &= B \\ \text{and hence}\quad C &= D", "A=B C=D"),
        (r"A, B \ge 0", "A>=0 B>=0"),
        (r"0 \le A, B", "skip"),
        (r"A = B, C", "skip"),
        (r"A &= B \quad \text{by \eqref{a}} \\ &= C \quad (\text{Jensen}) \\ &= D && \text{by } (3.1)", "A=B B=C C=D"),
        (r"A = B \qquad (3.1)", "A=B"),
        (r"A = B \quad \text{since } t = 0", "A=B?"),
        (r"A = B \quad \text{by independence}", "skip"),
        (r"A = B \quad \text{in distribution}", "skip"),
        (r"A = B \quad \text{Gaussian}", "skip"),
        (r"A = B \quad \text{a.s.}", "A=B"),
        (r"A = B \qquad (t > 0)", "A=B[t>0]"),
        (r"A = B \quad \text{if } t > 0. \quad", "A=B[t>0]"),
        (r"A = B \quad \text{if } C", "skip"),
        (r"A = B \text{, as desired.} \quad \Box", "A=B"),
        (r"\forall t > 0,\ n \ge 1: \quad A = B", r"A=B[t>0][n\geq1]"),
        (r"A = B \quad \forall t \in [0, 1]", r"A=B[t\in[0,1]]"),
        (r"A = B \qquad (t = 0)", "A=B[t=0]"),
        (r"A = B \quad \text{where } C = 0", "A=B C=0"),
        (r"A &= B && \text{if } t \le 1 \\ C &= D", r"A=B[t\leq1] C=D"),
        (r"A &= B, \\ C &= D \\ &\text{for } t = 0", "A=B? C=D[t=0]?"),
        (r"A &\overset{t=0}{=} B = C", "skip B=C?"),
        (r"A \approx B = C < D", "skip B=C C<D"),
        (r"A := B = C =: D", "skip B=C skip"),
        (r"A \stackrel{\mathrm{def}}{=} B \stackrel{?}{=} C", "skip skip"),
        (r"A \overset{\text{(C--S)}}{\le} B \underset{(ii)}{=} C", "A<=B B=C"),
        (r"A \not= B", "skip"),
        (r"A <= B >= C", "A<=B B>=C"),
        (r"\left\{\begin{aligned}[t] A &= B \\ C &= D \end{aligned}\right.", "A=B C=D"),
        (r"A + B", "skip"),
        (r"\label{empty}", ""),
    ],
)
def test_rows_become_links(body, expected):
    assert " ".join(map(outline, links(body))) == expected


@pytest.mark.parametrize(
    ("environment", "body", "expected"),
    [
        ("multline*", r"A = B \\ - C = D", "A=B-C B-C=D"),
        ("gather*", r"A = B \\ - C = D", "A=B -C=D"),
        ("eqnarray", r"\lefteqn{A} \\ & = & B \\ & & - C \\ D & \le & G", "A=B-C D<=G"),
        ("alignat", r"{2} A &= B &\quad C &= D", "A=B C=D"),
        ("equation", r"\begin{array}{rcl} A &=& B \\ &=& C \end{array}", "A=B B=C"),
    ],
)
def test_each_environment_has_its_habits(environment, body, expected):
    assert " ".join(map(outline, links(body, environment))) == expected


@pytest.mark.parametrize(
    ("environment", "body", "expected"),
    [
        ("align", r"A &= B \label{a} \\ C &= D \label{b} \\ G &= J", ["a", "b", ""]),
        ("align", r"A &= B \nonumber \\ &= C \label{a} \\ &= D \label{b}", ["a", "a", "b"]),
        ("align", r"A &= B \tag{3.1} \label{a} \\ C &= D \tag*{3.2}", ["a", "3.2"]),
        ("align", r"A &= B \tag{3.1} \\ C &= D", ["3.1", ""]),
        ("equation", r"\label{a} \begin{aligned} A &= B \\ C &= D \end{aligned} \tag{1}", ["a", "a"]),
        ("equation", r"\begin{split} A &= B \\ C &= D \end{split} \tag{1}", ["1", "1"]),
    ],
)
def test_label_is_the_rows_then_the_displays_then_the_tag(environment, body, expected):
    assert [link.label for link in links(body, environment)] == expected
