"""A correction is in the author's own terms, and is proved when it is pasted in."""

import re

import pytest

import hjsym

GLASS = r"""\def\E{\mathbb{E}}\def\la{\langle}\def\ra{\rangle}\def\s{\sigma}
Let $\s\in\{-1,1\}^N$, and let $(g_{ij})$ be independent standard Gaussians. For $t>0$ put
\[H(\s)=\frac1{\sqrt N}\sum_{i<j}g_{ij}\s_i\s_j,\qquad Z=\sum_\s e^{tH(\s)},\]
write $\la\cdot\ra_t$ for the Gibbs average, and set $\nu_t(f)=\E\la f\ra_t$ and $R_{12}=\frac1N\sum_i\s_i^1\s_i^2$.
"""
CORRECTIONS = [
    (r"\nu_t(H)", r"\frac{tN}2(1+\nu_t(R_{12}^2))", r"\frac{tN(1-\nu_{t}(R_{12}^{2}))}{2}"),
    (r"\nu_t(H)", r"\frac{tN}2\nu_t(1-2R_{12}^2)", r"\frac{tN\nu_{t}(1-R_{12}^{2})}{2}"),
    (r"\nu_t((\s^1\cdot\s^3)(\s^2\cdot\s^3))", r"\nu_t(R_{12}^2)", r"N^{2}\nu_{t}(R_{12}R_{13})"),
    (r"\nu_t(\s_1^1\s_1^2+1)", r"\nu_t(2+\s_1^1\s_1^2)", r"\nu_{t}(1+\sigma^{1}_{1}\sigma^{2}_{1})"),
]


def last_finding(tmp_path, left, right):
    (tmp_path / "paper.tex").write_text(rf"{GLASS}\[{left}={right}\]", encoding="utf-8")
    return hjsym.check_file(tmp_path / "paper.tex")[-1]


@pytest.mark.parametrize(("left", "right", "expected"), CORRECTIONS)
def test_a_correction_keeps_the_overlaps_the_averages_and_the_replica_numbers(tmp_path, left, right, expected):
    corrected = last_finding(tmp_path, left, right).corrected_latex
    assert re.sub(r"\\left|\\right|\\,| ", "", corrected) == expected
    assert last_finding(tmp_path, left, corrected).verdict == "proved"
