"""Each spelling of the field against the plain text that means the same, and what must not be read at all."""

import pytest

from hjsym.errors import InputError, LimitError
from hjsym.latex import formulas
from hjsym.model import Model
from hjsym.syntax.parser import parse_expression
from hjsym.syntax.printer import to_text

MODEL = Model.load()

SPELLINGS = {
    "E<x.x'>": [
        r"\mathbb{E}\langle x \cdot x' \rangle",
        r"\mathbb E\left\langle x\cdot x^\prime\right\rangle",
        r"\E\big<\mathbf x\cdot\mathbf{x}'\big>",
        r"\mathbf{E}\left<\bm{x}^\top\bm{x'}\right>",
        r"E<x\cdot x'>",
        r"\operatorname{E}\Bigl\langle x^{(1)}\cdot x^{(2)}\Bigr\rangle_{t,h}",
        r"\mathds{E}\,\langle x^1\!\cdot\! x^2\rangle_n",
        r"\mathbb{E}\left[\left\langle {\boldsymbol x}^{\mathsf T}{\boldsymbol x}'\right\rangle\right]",
        r"\mathrm E\langle {x^1}^T x^2\rangle",
        r"\mathbb E\langle x^{1\top} x^2\rangle",
        r"\mathbb E\langle\langle x, x'\rangle\rangle",
        r"{\Bbb E}\langle\vec x\cdot\vec{x}\,'\rangle",
        r"\mathbb E\langle\underbrace{x\cdot x'}_{=NR}\rangle",
        r"\textcolor{red}{\mathbb E}\langle x^\intercal x'\rangle",
        r"\overline{\langle x\cdot x'\rangle}",
        "𝔼⟨𝐱·x′⟩",
    ],
    "diff(Fbar, h1, h2)": [
        r"\partial_{h_1}\partial_{h_2}\bar F_n",
        r"\partial^2_{h_1h_2}\overline{F_N}(t,h)",
        r"\partial_{h_1,h_2}\bar{F}_{m,n}(t,h_1,h_2)",
        r"\frac{\partial^2\overline F}{\partial h_1\,\partial h_2}",
        r"\dfrac{\partial^2}{\partial h_{1}\partial h_{2}}\bar F",
        r"\partial^2\bar F/\partial h_1\partial h_2",
        r"\pdv{\bar F}{h_1}{h_2}",
        r"\frac\partial{\partial h_1}\frac{\mathrm d}{\mathrm dh_2}\bar F(t,\mathbf h)",
    ],
    "diff(F, t, t)": [
        r"\partial_{tt}F",
        r"\frac{d^2F_n}{dt^2}",
        r"{\partial^2 F\over\partial t^2}",
        r"\pdv[2]{F}{t}",
        "∂²_t F",
        r"\left(\frac{\partial}{\partial t}\right)^2F",
    ],
    "diff(Fbar, h1)": [
        "∂_{h₁} F̄ₙ",
        r"\frac{\partial\bar F}{\partial h_1}(t,h)",
        r"(\nabla_{h_1}\bar F)(t,(h_1,h_2))",
        r"\partial_{h_1}\overline{F_n(t,h)}",
    ],
    "|<x>|^2": [r"\langle x\rangle_{(t,h)}^2", r"\|\langle x\rangle\|_{\mathbb R^m}^2"],
    "<|x|^2 - x.x'>": [r"\langle|x|^2-x^1\cdot x^2\rangle", r"\langle|x|^2-\bm x_1\cdot\bm x_2\rangle"],
    "sum(X[i], i)": [r"\sum_{i=1,\ldots,m}X_i", r"\sum_{i\in\{1,2,\dots,m\}}X_i"],
    "diff(F, t)": [r"\frac{\mathrm{d}}{\mathrm{dt}}F", r"\frac{\text{d}F}{\text{d}t}", r"\dv{t}F", "dF/dt"],
    "diff(F, h1)*diff(F, h2)": [r"\partial_{h_1}F\,\partial_{h_2}F", r"\partial_{h_1}F\cdot\partial_{h_2}F"],
    "diff(F, h1, h1) + diff(F, h2, h2)": [r"\Delta F", r"\Delta_h F", r"\sum_{i=1}^2\partial_{h_i}^2F"],
    "diff(F, h1)^2 + diff(F, h2)^2": [r"|\nabla F|^2", r"\|\nabla_h F\|_2^2"],
    "h1*diff(F, h1) + h2*diff(F, h2)": [r"h\cdot\nabla F", r"\langle h,\nabla F\rangle"],
    "diff(1/N*E<x.X>, t)": [r"\partial_t\frac1N\mathbb E\langle x\cdot X\rangle"],
    "diff(N*diff(F, t), t)": [r"\partial_tN\partial_tF"],
    "|x|^2": [
        r"\|x\|^2",
        r"\lVert x\rVert_2^2",
        r"||x||^2",
        "x^2",
        r"\left\vert x\right\vert^{2}",
        r"\norm*{x}^2",
        "‖x‖²",
    ],
    "|x|^2*|y|^2": [r"|x|^2|y|^2", r"\abs[\big]{x}^2\times\abs y^2"],
    "|2*|x|^2 - 1|": [r"\big|2|x|^2-1\big|"],
    "x.W.y": [r"x\cdot Wy", r"x^\top W y", r"x\cdot W\cdot y", r"(W^Tx)\cdot y", r"\langle x,Wy\rangle"],
    "y.(x.W)": [r"y\cdot W^\top x"],
    "(x.x')*(y.y')": [r"x\cdot x'\,y\cdot y'", r"x^\top x'y^\top y'", r"x\cdot x'\cdot y\cdot y'"],
    "(x*y).(X*Y)": [r"xy^\intercal\cdot XY^\intercal", r"x\otimes y\cdot X\otimes Y", r"\langle xy^T,XY^T\rangle_F"],
    "|<x*x> - <x>*<x>|^2": [r"\|\langle x^{\otimes2}\rangle-\langle x\rangle\langle x^\top\rangle\|_F^2"],
    "<x*x>.<x*x>": [
        r"\operatorname{Tr}(\langle xx^\top\rangle^\top\langle xx^\top\rangle)",
        r"\mathrm{tr}[\langle xx^T\rangle\langle xx^T\rangle^T]",
    ],
    "E[<x.X>^2]": [r"\mathbb E\langle x\cdot X\rangle^2", r"\mathbb E[\langle x\cdot X\rangle^2]"],
    "E[<x.X>*<y.Y>]": [r"\mathbb E\langle x\cdot X\rangle\langle y\cdot Y\rangle"],
    "E<x.X>*E<y.Y>": [r"\mathbb E\langle x\cdot X\rangle\cdot\mathbb E\langle y\cdot Y\rangle"],
    "E[<x>.X]": [r"\mathbb E\langle x\rangle\cdot X"],
    "<E[<x.X>*(y.y')]>": [r"\langle\mathbb E\langle x\cdot X\rangle(y\cdot y')\rangle"],
    "E<x.X>/N": [r"\mathbb E\langle x\cdot X\rangle/N", r"\frac{\mathbb E\langle x\cdot X\rangle}N"],
    "sum(x[i]^2, i)": [r"\sum_i x_i^2", r"\sum\limits_{i=1}^m x^2_i", r"\sum_{i\le m}x_i^2", r"\sum_{i\in[m]}(x_i)^2"],
    "x.x'": [r"\sum_{1\le i\le m}x_i^1x_i^2", r"\sum_i x_ix_i'", r"\sum_i x^{(1)}_ix_i^{(2)}"],
    "sum(W[i,j]*x[i]*y[j], i, j)": [r"\sum_{i\le m,j\le n}W_{ij}x_iy_j", r"\sum_{i,j}W_{i,j}x_iy_j"],
    "sum(x[i]*x[j], i!=j)": [r"\sum_{i\ne j}x_ix_j"],
    "sum(x[i]*x[j], i<j)": [r"\sum_{i<j}x_ix_j", r"\sum_{1\le i<j\le m}x_ix_j", r"\sum_{j>i}x_ix_j"],
    "F@(t=0)": [r"F\big|_{t=0}"],
    "integral(Fbar, t, 0, 1)": [r"\int_0^1\bar F\,dt", r"\int_0^1dt\,\bar F"],
    "t*(1 + h1)": ["t(1+h_1)"],
    "0.25*log(1 + 2*t)": [r"0.25\ln(1+2t)"],
    "<H*H'>": [r"\langle H_n(t,h,x,y)H_n(x',y')\rangle"],
}
REFUSED = {
    "unbalanced brackets": [r"h_1(h_1+1", r"\mathbb E|\langle x\rangle|^2\rangle", r"\left(t\right]", r"\big|t|"],
    "unbalanced braces": [r"\frac{1}{N", "t}"],
    "shapes do not match": [
        r"x\cdot y",
        r"y\cdot Wx",
        "x + y",
        "x + 1",
        "xy",
        r"\sum_{i=1}^nx_i",
        r"x+x^\top",
        r"|\nabla F+1|",
        r"x\cdot X^\top",
    ],
    "two readings": [
        "1/2N",
        r"\mathbb E[F]^2",
        r"\partial_t\langle U\cdot x\rangle\langle U\cdot x\rangle",
        r"\mathbb E_W F",
        r"\langle x\cdot x^{(1)}\rangle",
    ],
    "neither numbered nor summed": [r"x_a\cdot x_b", r"\mathbf x_i"],
    "unnamed constant": ["Ct", "C_1", "C(1+t)"],
    "is a limit": ["o_n(1)"],
    "which parameters": ["F(0,h)", "F(t,h_2,h_1)", "F(t+1)", r"(\partial_tF)(0,h)"],
    "takes the place of the replica": ["H(X,Y)"],
    "another measure": [r"\langle x\cdot X\rangle_0"],
    "no Gibbs bracket": [r"\mathbb E[x\cdot X]"],
    "not in the model": [
        r"\tilde x",
        r"\mathcal F",
        "F_{n+1}",
        "F_t",
        "t_0",
        r"\partial_sF",
        "x^*",
        "N'",
        r"\partial_{h_a}F",
    ],
    "two sizes": ["F_m-F_n"],
    "two ways": ["|2|t|-1|"],
    "no power": ["x^3", "t^{(2)}"],
    "Euclidean": [r"\|x\|_1", r"\|W\|_2", r"|x|_\infty"],
    "of order": [r"\frac{\partial^2F}{\partial t}"],
    "as a function": ["m(n)"],
    "not part of the language": [r"t\pm 1", r"\foo t", "t!"],
    "an integral is read only": [r"\int F"],
    "no delimiter": [r"\big\frac12"],
    "missing": ["t+", "()"],
}


@pytest.mark.parametrize(("plain", "typeset"), [(plain, one) for plain, many in SPELLINGS.items() for one in many])
def test_spelling_means_its_plain_form(plain, typeset):
    assert to_text(formulas.parse_expression(typeset, MODEL)) == to_text(parse_expression(plain))


@pytest.mark.parametrize(("reason", "typeset"), [(reason, one) for reason, many in REFUSED.items() for one in many])
def test_what_is_not_understood_whole_is_refused_with_its_place(reason, typeset):
    with pytest.raises(InputError, match=reason) as refusal:
        formulas.parse_expression(typeset, MODEL)
    assert refusal.value.span.text == typeset


@pytest.mark.parametrize(
    "typeset",
    [
        "(" * 5000 + "t" + ")" * 5000,
        "{" * 500 + "t" + "}" * 500,
        r"\sqrt{" * 500 + "t" + "}" * 500,
        r"\sum_i" * 5000 + " X_i",
        "".join(rf"\sum_{{{index}=1}}^9" for index in "abcdefgijklpq") + "t",
        r"\Delta" * 40 + " F",
        r"\partial_t^{99}F",
    ],
    ids=lambda text: text[:12],
)
def test_past_a_limit_is_refused(typeset):
    with pytest.raises(LimitError):
        formulas.parse_expression(typeset, MODEL)
