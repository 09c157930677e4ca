"""Copies of one Hamiltonian at the sizes N, M and N + M. The expected formulas were worked out by hand."""

import pytest

import hjsym

MACROS = r"\def\E{\mathbb{E}}\def\la{\langle}\def\ra{\rangle}\def\s{\sigma}"
WRITTEN_OUT = r"""For $\s\in\{-1,1\}^N$ and independent standard Gaussians $g_{ij}$ let
\[H_N(\s)=\frac1{\sqrt N}\sum_{i<j}g_{ij}\s_i\s_j,\qquad Z_N=\sum_\s e^{\beta H_N(\s)},
\qquad R_{12}=\frac1N\sum_{i=1}^N\s_i^1\s_i^2.\]
\section{Two parts}
Write $\s=(\rho,\tau)$ with $\rho\in\{-1,1\}^N$ and $\tau\in\{-1,1\}^M$. With three independent Hamiltonians put
\[H_t(\s)=\sqrt t H_{N+M}(\s)+\sqrt{1-t}(H_N(\rho)+H_M(\tau)),\qquad \varphi(t)=\E\log\sum_{\s} e^{\beta H_t(\s)},\]
and let $\la\cdot\ra_t$ be its Gibbs average. Set $Q_{12}=\frac1{N+M}\sum_{i=1}^{N+M}\s_i^1\s_i^2$,
$A_{12}=\rho^1\cdot\rho^2/N$ and $B_{12}=\tau^1\cdot\tau^2/M$. Then
"""
BY_COVARIANCE = r"""Let $H_N$ be the centred Gaussian process on $\{-1,1\}^N$ with
\[\E H_N(\s)H_N(\s')=N\xi(\s\cdot\s'/N),\] where $\xi$ is convex, and $Z_N=\sum_{\s\in\{-1,1\}^N}e^{H_N(\s)}$.
\section{Two parts}
Take $H_N$, $H_M$ and $H_{N+M}$ independent. For $\s\in\{-1,1\}^N$ and $\tau\in\{-1,1\}^M$ let
\[H_t(\s,\tau)=\sqrt t H_{N+M}(\s,\tau)+\sqrt{1-t}H_N(\s)+\sqrt{1-t}H_M(\tau),\qquad
\varphi(t)=\E\log\sum_{\s,\tau} e^{H_t(\s,\tau)}.\] Then
"""
GAP = r"\E\la(N+M)\xi(\frac{\s\cdot\s'+\tau\cdot\tau'}{N+M})-N\xi(\frac{\s\cdot\s'}N)-M\xi(\frac{\tau\cdot\tau'}M)\ra"
CLAIMS = [
    (WRITTEN_OUT, r"(N+M)Q_{12}=NA_{12}+MB_{12}", "proved"),
    (WRITTEN_OUT, r"(N+M)Q_{12}=A_{12}+B_{12}", "refuted"),
    (WRITTEN_OUT, r"\sum_{i=N+1}^{N+M}\s_i^1\s_i^2=MB_{12}", "proved"),
    (WRITTEN_OUT, r"\varphi'(t)=-\frac{\beta^2}4\E\la (N+M)Q_{12}^2-NA_{12}^2-MB_{12}^2\ra_t", "proved"),
    (WRITTEN_OUT, r"\varphi'(t)=-\frac{\beta^2}2\E\la (N+M)Q_{12}^2-NA_{12}^2-MB_{12}^2\ra_t", "refuted"),
    (WRITTEN_OUT, r"\varphi'(t)\ge0", "proved"),
    (WRITTEN_OUT, r"2\E H_t(\s^1)H_t(\s^2)=t((N+M)Q_{12}^2-1)+(1-t)(NA_{12}^2+MB_{12}^2-2)", "proved"),
    (WRITTEN_OUT, r"\E[H_{N+M}(\rho^1,\tau^1)H_M(\tau^2)]=0", "proved"),
    # The overlap of N sites may be meant for all N + M, and an energy has no value between two replicas.
    (WRITTEN_OUT, r"(N+M)R_{12}=NA_{12}+MB_{12}", "skipped"),
    (WRITTEN_OUT, r"H_{N+M}(\rho^1,\tau^2)-H_{N+M}(\s^2)=0", "skipped"),
    (WRITTEN_OUT.replace("independent Ham", "Ham"), r"\E[H_{N+M}(\s^1)H_M(\tau^2)]=0", "skipped"),
    (BY_COVARIANCE, rf"\varphi'(t)=-\frac12{GAP}", "proved"),
    (BY_COVARIANCE, rf"\varphi'(t)=\frac12{GAP}", "refuted"),
    (BY_COVARIANCE, r"H_t(\s,\tau')-H_t(\s',\tau')=0", "skipped"),
]


@pytest.mark.parametrize(("text", "claim", "verdict"), CLAIMS, ids=range(len(CLAIMS)))
def test_a_claim_on_the_split_system_gets_its_verdict(tmp_path, text, claim, verdict):
    (tmp_path / "paper.tex").write_text(rf"{MACROS}{text}\[{claim}\]", encoding="utf-8")
    assert hjsym.check_file(tmp_path / "paper.tex")[-1].verdict == verdict
