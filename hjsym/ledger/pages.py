"""A ledger as plain text, JSON, Markdown or one HTML page. Every cell stays text."""

import html
import json
import re
from collections import Counter
from collections.abc import Callable, Sequence

from hjsym.ledger.entries import STANDINGS, Entry

_HEADINGS = ("Label", "As printed", "Evidence", "What was checked")
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; margin: 2rem auto; max-width: 72rem; padding: 0 1rem; }
table { border-collapse: collapse; width: 100%; }
th, td { border-top: 1px solid #8884; padding: .35rem .6rem; text-align: left; vertical-align: top; }
td p { margin: 0 0 .2rem; overflow-wrap: anywhere; }
.fails { background: #d332; } .unproved { background: #ea32; } .definition, .not_checked { color: #777; }
"""


def summary(entries: Sequence[Entry]) -> str:
    counts = Counter(entry["as_printed"] for entry in entries)
    return ", ".join(f"{standing} {counts[standing]}" for standing in STANDINGS)


def _remarks(entry: Entry) -> list[str]:
    leads = {"statement": "", "witness": "Witness: ", "reason": "Reason: "}
    leads["corrected"] = f"Corrected ({entry.get('corrected_evidence')}): "
    return [lead + entry[key] for key, lead in leads.items() if entry.get(key)]


def described(entry: Entry) -> str:
    return "\n  ".join([f"{entry['label']} as printed: {entry['as_printed']} ({entry['evidence']})", *_remarks(entry)])


def _json(entries: Sequence[Entry]) -> str:
    return json.dumps(entries, indent=1) + "\n"


def _markdown(entries: Sequence[Entry]) -> str:
    def inert(text: str) -> str:
        return re.sub(r"[\\`*_\[\]|~$]", r"\\\g<0>", html.escape(" ".join(text.split()), quote=False))

    rows = [_HEADINGS, ("---",) * len(_HEADINGS)]
    rows += [(inert(e["label"]), e["as_printed"], e["evidence"], "<br>".join(map(inert, _remarks(e)))) for e in entries]
    return f"# Ledger of claims\n\n{summary(entries)}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _html(entries: Sequence[Entry]) -> str:
    def row(entry: Entry) -> str:
        remarks = "".join(f"<p>{html.escape(remark)}</p>" for remark in _remarks(entry))
        cells = (html.escape(entry["label"]), entry["as_printed"], entry["evidence"], remarks)
        return f'<tr class="{entry["as_printed"]}">{"".join(f"<td>{cell}</td>" for cell in cells)}</tr>\n'

    return (
        f'<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8"><title>Ledger of claims</title>\n'
        f"<style>{_STYLE}</style></head>\n<body><h1>Ledger of claims</h1><p>{summary(entries)}</p>\n"
        f"<table><tr>{''.join(f'<th>{heading}</th>' for heading in _HEADINGS)}</tr>\n"
        f"{''.join(map(row, entries))}</table></body></html>\n"
    )


WRITERS: dict[str, Callable[[Sequence[Entry]], str]] = {".json": _json, ".md": _markdown, ".html": _html}
