import hjsym
from hjsym.documents import manuscript

FALSE = r"\[ \mathbb{E}\langle x\cdot X\rangle = 2\mathbb{E}\langle x\cdot x'\rangle \]"
IDLE = "Much is known of this. Others have written on it. " * 40
TEXTS = [
    f"{IDLE}We have {FALSE}",
    f"{IDLE}This holds to leading order. Hence all is plain. Then {FALSE}",
    f"This holds to leading order. {IDLE}Then {FALSE}",
    f"Assume the replica symmetric ansatz. {IDLE}We have {FALSE}",
    f"Assume the replica symmetric ansatz.\n\n{IDLE}We have {FALSE}",
    f"From now on assume the replica symmetric ansatz.\n\n{IDLE}We have {FALSE}",
]


def test_dropping_idle_sentences_changes_no_verdict(tmp_path, monkeypatch):
    def verdicts():
        for text in TEXTS:
            (tmp_path / "a.tex").write_text(text)
            yield [(finding.verdict, finding.reason) for finding in hjsym.check_file(tmp_path / "a.tex")]

    skimmed = list(verdicts())
    monkeypatch.setattr(manuscript, "skimmed", iter)
    assert skimmed == list(verdicts())
    assert {found[0][0] for found in skimmed} == {"refuted", "skipped"}
