"""Long stretches of prose are skimmed, so that their length costs little. What is near a claim is always read."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import lru_cache

from hjsym.documents.text.sentences import Sentence
from hjsym.latex.source.pieces import Boundary, Directive, Gap, Inline

Item = Sentence | Boundary | Directive | Gap

NEAR = 50  # sentences before a claim or a boundary

_RELATION = re.compile(r"[=<>]|\\(?:[lg]e|equiv|colon|triangleq|propto|sim)")
_LASTING = re.compile(
    r"(?i)\W*(?:set|take|cho[oi]|fix|assum|suppos|let|speciali|restrict|consider|put|prior|signal|spin|input"
    r"|configuration|(?:hyper)?cube|support|sparse|noise|coupling|interaction|disorder|bond|bracket)"
)
"""The starts of words with which a sentence may say something that holds further on."""


def skimmed(items: Iterable[Item]) -> Iterator[Item]:
    """Far from any claim, a sentence is dropped if it says nothing that lasts, or only repeats an earlier one."""
    waiting: deque[Sentence] = deque()
    seen: set[tuple[str, ...]] = set()
    for item in items:
        if not isinstance(item, Sentence) or _wording(item) is None:
            yield from waiting
            waiting.clear()
            seen.clear()
            yield item
            continue
        waiting.append(item)
        if len(waiting) > NEAR:
            far = waiting.popleft()
            words = _wording(far) or ()
            if words not in seen and (far.formulas or any(map(_lasts, far.text.split()))):
                seen.add(words)
                yield far
            else:
                waiting[0].opens_paragraph |= far.opens_paragraph
    yield from waiting


def _wording(sentence: Sentence) -> tuple[str, ...] | None:
    """Its text and its formulas; None if one of them may be a claim or a definition."""
    texts = [one.source.text if isinstance(one.source, Inline) else "=" for one in sentence.formulas]
    return None if any(map(_RELATION.search, texts)) else (sentence.text, *texts)


@lru_cache(maxsize=100_000)
def _lasts(word: str) -> bool:
    return bool(_LASTING.match(word))
