"""The HTML report, as a file and in a browser that has no network, and verdicts in a notebook."""

import os
import re
import shutil

import pytest

import hjsym
from hjsym.latex.notebook import as_text

MARKUP = '<img src="a" onerror="document.title=1">'
PAPER = rf"""
\[ \partial_{{h_1}}^2 \bar F \geq 0 \label{{convex}} \]
\[ \E\langle U\cdot x\rangle = \sqrt{{2h_1}}\E\langle |x|^2\rangle \label{{{MARKUP}}} \]
\[ f(t) = 1 \quad\text{{</pre></section><script>document.title=1</script>}} \]
"""


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "a&b.tex"
    path.write_text(PAPER)
    return hjsym.check_file(path)


@pytest.fixture(scope="module")
def report(findings, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "out.html"
    findings.save_report(path)
    return path


@pytest.fixture
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromium-driver")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    for flag in ["--headless", "--disable-dev-shm-usage", *offline, *["--no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
        yield session


def test_the_page_refers_to_nothing_outside_itself(report):
    tags = " ".join(re.findall(r"<[a-z][^>]*>", report.read_text(encoding="utf-8")))
    assert not re.search(r'<(script|img|link|iframe)|src=|href="[^#]', tags)


def test_the_page_in_a_browser(report, browser):
    browser.get(report.as_uri())
    refuted, proved, skipped = browser.find_elements("css selector", "section")
    assert browser.title.endswith("a&b.tex")
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert not browser.get_log("browser")
    assert MARKUP in refuted.text
    assert "<script>" in skipped.text
    assert all(word in refuted.text for word in ("Witness", "probability", "±", "should be"))

    top, bottom = proved.find_element("css selector", "details[open] mfrac").find_elements("xpath", "./*")
    assert top.rect["y"] + top.rect["height"] <= bottom.rect["y"]
    assert not any("\\" in formula.text for formula in browser.find_elements("css selector", "math"))

    assert "Nishimori" not in proved.text
    proved.find_element("xpath", ".//summary[.='Steps']").click()
    assert "Nishimori" in proved.text
    browser.find_element("id", "show-skipped").click()
    assert refuted.is_displayed()
    assert not skipped.is_displayed()


def test_a_notebook_shows_mathematics(findings):
    shown = findings._repr_latex_()
    assert r"\partial_{h_{1}}^{2} \overline{F} \geq 0" in shown
    assert "<script>" not in shown
    assert as_text(r"a\b $<") == r"\text{a}{\backslash}\text{b }{\$}{\lt}"
