"""Stored certificates replay with the checker, and nothing else does."""

import copy
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hjsym
from hjsym import InputError
from hjsym.checker.proof import check_proof
from hjsym.syntax import tree
from hjsym.syntax.parser import parse_claims, parse_expression
from hjsym.syntax.printer import to_text

SAMPLE = Path(__file__).parent / "data" / "version1.json"
DOCUMENT = json.loads(SAMPLE.read_text(encoding="utf-8"))
ENTRIES = {entry["label"]: entry for entry in DOCUMENT["certificates"]}

inequalities = st.sampled_from([entry for entry in ENTRIES.values() if entry["evidence"]])
factors = st.one_of(st.fractions(0, 3, max_denominator=20), st.just("1 + 1e-30"), st.just("t")).filter(lambda f: f != 1)


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    path = tmp_path_factory.mktemp("tampered") / "proof.json"

    def run(entry, **changes):
        path.write_text(json.dumps(DOCUMENT | {"certificates": [entry | changes]}), encoding="utf-8")
        return hjsym.replay(path)

    return run


def terms_of(text):
    node = parse_expression(text)
    return [to_text(term) for term in node.terms] if isinstance(node, tree.Add) else [text]


def with_term(entry, data, change):
    """The evidence with one term changed. No term of the sample is 0."""
    evidence = list(map(terms_of, entry["evidence"]))
    terms = data.draw(st.sampled_from(evidence))
    place = data.draw(st.integers(0, len(terms) - 1))
    terms[place] = change(terms[place])
    return [" + ".join(f"({term})" for term in each) for each in evidence]


def test_a_file_of_version_1_replays_and_is_saved_with_its_steps(cli, tmp_path):
    assert [certificate.label for certificate in hjsym.replay(SAMPLE)] == list(ENTRIES)
    assert cli("replay", SAMPLE, "--certificate", tmp_path / "copy.json").status == 0
    document = json.loads((tmp_path / "copy.json").read_text(encoding="utf-8"))
    assert check_proof(document).count("proved") == len(ENTRIES)
    for old, new in zip(ENTRIES.values(), document["certificates"], strict=True):
        assert old.items() <= new.items()
    assert cli("replay", tmp_path / "copy.json", "--proof").out == cli("replay", SAMPLE, "--proof").out


def test_replay_loads_no_search_and_no_solver():
    code = "import sys, hjsym.cli.main as cli; cli.main(['replay', sys.argv[1]]); print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", code, SAMPLE], capture_output=True, text=True, check=True)
    loaded = set(run.stdout.splitlines()[-1].split())
    assert run.stdout.count("proved") == len(ENTRIES)
    assert {name.rpartition(".")[2] for name in loaded if name.startswith("hjsym.certificates.")} == {
        "certificate",
        "explicit_steps",
        "stored",
    }
    assert loaded.isdisjoint({"numpy", "scipy", "sympy", "clarabel", "flint", "hjsym.claims"})


@given(inequalities, factors, st.data())
def test_a_rescaled_term_is_rejected(replay, entry, factor, data):
    with pytest.raises(InputError, match="does not prove"):
        replay(entry, evidence=with_term(entry, data, lambda term: f"({factor})*({term})"))


@given(inequalities, st.sampled_from(["E<|x|^2>", "E[|<x>|^2]/N", "1e-30", "t"]), st.data())
def test_a_term_added_and_taken_away_is_rejected(replay, entry, extra, data):
    """The sum keeps its value, but is no longer visibly nonnegative."""
    with pytest.raises(InputError, match="does not prove"):
        replay(entry, evidence=with_term(entry, data, lambda term: f"{term} + {extra} - {extra}"))


@given(inequalities, st.sampled_from(["1e-30", "E<|x|^2>/10^9", "t"]), st.booleans())
def test_a_stronger_claim_is_rejected_even_with_evidence_to_match(replay, entry, margin, matched):
    (claim,) = parse_claims(entry["claim"])
    small, big = (claim.left, claim.right) if claim.relation == "<=" else (claim.right, claim.left)
    evidence = [f"{text} - {margin}" if matched else text for text in entry["evidence"]]
    with pytest.raises(InputError, match="does not prove"):
        replay(entry, claim=f"{to_text(small)} + {margin} <= {to_text(big)}", evidence=evidence)


SLIPS = [("x'", "X'"), (" - ", " + "), ("^2", "^3"), ("^2", "^4"), ("x", "y"), ("<x>", "E<x>"), ("N", "m"), ("E<", "<")]


@given(inequalities, st.data())
def test_a_slip_of_one_symbol_is_rejected(replay, entry, data):
    evidence = list(entry["evidence"])
    goal = data.draw(st.integers(0, len(evidence) - 1))
    slips = [(m.start(), old, new) for old, new in SLIPS for m in re.finditer(re.escape(old), evidence[goal])]
    if entry["label"] == "cauchy-schwarz":  # a covariance keeps its value if only one of its factors is centred
        slips = [slip for slip in slips if slip[0] <= evidence[goal].index(" - (")]
    place, old, new = data.draw(st.sampled_from(slips))
    evidence[goal] = evidence[goal][:place] + new + evidence[goal][place + len(old) :]
    with pytest.raises(InputError, match="is rejected"):
        replay(entry, evidence=evidence)


@pytest.mark.parametrize("kept", [[], [0], [1], [0, 0]])
def test_each_sign_of_an_absolute_value_needs_its_own_evidence(replay, kept):
    entry = ENTRIES["lemma 3.1"]
    with pytest.raises(InputError, match="does not prove"):
        replay(entry, evidence=[entry["evidence"][goal] for goal in kept])


@pytest.mark.parametrize(
    ("label", "changes", "message"),
    [
        ("bounded", {"assume": []}, "does not prove"),
        ("bounded", {"assume": ["|x|^2 >= m"]}, "does not prove"),
        ("nishimori", {"assume": ["|x|^2 = m"]}, "called nonsymmetric but differs from that model in assume"),
        ("bounded", {"signals": 3}, "signals"),
    ],
)
def test_an_edited_model_is_rejected(replay, label, changes, message):
    with pytest.raises(InputError, match=message):
        replay(ENTRIES[label], model=ENTRIES[label]["model"] | changes)


@pytest.mark.parametrize(
    ("label", "changes", "message"),
    [
        ("nishimori", {"claim": "E[<x.X>^2] = E[<x.x'>^2]"}, "different normal forms"),
        ("nishimori", {"claim": "E<x.X> = E<x.x'> = 0"}, "is a chain"),
        ("nishimori", {"claim": "E<x.X>"}, "not a claim"),
        ("nishimori", {"claim": "E<1/(x.X)> = 1"}, "cannot confirm"),
        ("nishimori", {"evidence": ["0"]}, "takes no evidence"),
        ("nishimori", {"verdict": "proved"}, "unknown key"),
        ("convexity", {"real": []}, "unknown symbol"),
        ("convexity", {"evidence": "0"}, "must be a list of texts"),
        ("convexity", {"evidence": [0]}, "must be a list of texts"),
        ("convexity", {"evidence": ["__import__('os')"]}, "is rejected"),
        ("convexity", {"evidence": ["9^9^9^9"]}, "is rejected"),
        ("convexity", {"model": "nonsymmetric"}, "must be a table"),
    ],
)
def test_an_edited_entry_gets_a_clear_error(replay, label, changes, message):
    with pytest.raises(InputError, match=message):
        replay(ENTRIES[label], **changes)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not valid JSON"),
        (json.dumps(DOCUMENT)[:-20], "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("[]", "not a certificate file"),
        (json.dumps(DOCUMENT | {"version": 3}), "has version 3"),
        (json.dumps(DOCUMENT | {"certificates": []}), "holds no certificate"),
        (json.dumps(DOCUMENT | {"certificates": [None]}), "not a table"),
        (json.dumps(DOCUMENT | {"certificates": [{}]}), "label is missing"),
        (json.dumps(DOCUMENT).replace('"claim":', '"claim": "0 = 1", "claim":', 1), "stands twice"),
    ],
    ids=range(9),
)
def test_a_broken_file_is_bad_input(cli, tmp_path, text, message):
    (tmp_path / "proof.json").write_text(text, encoding="utf-8")
    run = cli("replay", tmp_path / "proof.json")
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_one_bad_certificate_fails_the_file_and_is_named(cli, tmp_path):
    document = copy.deepcopy(DOCUMENT)
    document["certificates"][1]["evidence"][0] += " + 1"
    (tmp_path / "proof.json").write_text(json.dumps(document), encoding="utf-8")
    run = cli("replay", tmp_path / "proof.json", "--json")
    assert run.status == 2
    assert "certificate 2 ('lemma 3.1') is rejected" in run.json["error"]


def test_a_file_saved_on_windows_replays(tmp_path):
    (tmp_path / "proof.json").write_text(SAMPLE.read_text(encoding="utf-8"), encoding="utf-8-sig", newline="\r\n")
    assert len(hjsym.replay(tmp_path / "proof.json")) == len(ENTRIES)


def test_the_command_names_the_assumptions_and_prints_proofs(cli):
    assert [entry["verdict"] for entry in cli("replay", SAMPLE, "--json").json] == ["proved"] * len(ENTRIES)
    run = cli("replay", SAMPLE, "--proof")
    assert run.status == 0
    assert "assuming |x|^2 <= m" in run.out and "Cauchy-Schwarz" in run.out
    assert "Where diff(Fbar, t) - diff(Fbar, h1)*diff(Fbar, h2) <= 0:" in run.out
    latex = cli("replay", SAMPLE, "--latex").out
    assert (
        latex.count(r"\begin{align*}") == latex.count(r"\geq 0.") == sum(len(e["evidence"]) for e in ENTRIES.values())
    )


def test_a_label_cannot_add_a_line_to_the_report(cli, tmp_path):
    entry = ENTRIES["nishimori"] | {"label": "a\nproved  0 = 1"}
    (tmp_path / "proof.json").write_text(json.dumps(DOCUMENT | {"certificates": [entry]}), encoding="utf-8")
    assert cli("replay", tmp_path / "proof.json").out.splitlines()[1:] == ["proved  a proved 0 = 1: E<x.X> = E<x.x'>"]


def test_check_saves_what_replay_reads(cli, tmp_path):
    chain = "0 <= E<x.X> = E<x.x'> <= E<|x|^2>"
    assert cli("check", chain, "--certificate", tmp_path / "chain.json").status == 0
    assert [each.claim for each in hjsym.replay(tmp_path / "chain.json")] == parse_claims(chain)


def test_replay_shows_the_sizes_of_a_model_that_the_file_declares(cli, tmp_path):
    """The claim is false unless x is a scalar, so a reader must be told that it is one."""
    model = {"signals": {"x": 1}, "channels": [{"observes": "x", "snr": "s", "noise": "Z"}]}
    entry = ENTRIES["nishimori"] | {"claim": "(x.x')^2 = |x|^2*|x'|^2", "model_name": "mine", "model": model}
    (tmp_path / "proof.json").write_text(json.dumps(DOCUMENT | {"certificates": [entry]}), encoding="utf-8")
    assert "x of dimension 1" in cli("replay", tmp_path / "proof.json").out.splitlines()[0]


@pytest.mark.parametrize("name", ["nonsymmetric\u200b", "non-symmetric", "n\u043ensymmetric", "nonsymmetric.toml"])
def test_an_edited_model_is_shown_whole_and_not_under_a_built_in_name(cli, tmp_path, name):
    """The claim is false in the built-in model, where U has m entries."""
    model = copy.deepcopy(ENTRIES["nishimori"]["model"])
    model["channels"][1]["noise"], model["channels"][2]["noise"] = "V", "U"
    entry = ENTRIES["nishimori"] | {"claim": "E[|U|^2] = n", "model_name": name, "model": model}
    (tmp_path / "proof.json").write_text(json.dumps(DOCUMENT | {"certificates": [entry]}), encoding="utf-8")
    first = cli("replay", tmp_path / "proof.json").out.splitlines()[0]
    assert first.startswith("model declared in the file:") and "y at 2*h2 in U" in first
