"""Whether the sentence around a display says that it holds only sometimes, or only nearly."""

import re
from collections.abc import Iterator
from contextlib import suppress

from hjsym.errors import InputError
from hjsym.syntax.latex.atoms import Atoms, atoms_of, spelled
from hjsym.syntax.latex.conditions import SPECIAL_CASE, ranges_in, restricts
from hjsym.syntax.latex.fences import is_relation
from hjsym.syntax.latex.tokens import Token, inline_parts, source_of
from hjsym.syntax.latex.vocabulary import Vocabulary

# In these patterns $ stands for an inline formula, and %display for the display.
_ASSUMED = (
    r"(?<!\bno )(?<!\bany )(?:assum(?:ed?|ing|ption)|hypothesis)|suppos(?:e|ing)|ansatz|constraint"
    r"|under (?:\w+ ){0,2}condition|under[ ~]\(?\\(?:eq|c|C)?ref|\\begin\{(?:def|assum|hyp|cond|conj)[a-z*]*\}"
)
_OF_THE_PRIOR = (
    r"boundedness|(?:bounded|compact) support|unit (?:variance|norm|sphere)|zero[ -]mean|mean[ -]zero|normali[sz]ation"
    r"|(?:prior|signal|entries|spins)\b[^.,]{0,20}\b(?:bounded|independent|lie in|normali[sz]ed|cent(?:er|r)ed"
    r"|symmetric|i\.i\.d)|independence of the (?:entries|signals|components|coordinates)"
)
_ASYMPTOTIC = (
    r"(?:leading|first|lowest|second) order in|(?:leading|lowest) order|in the (?:[\w$-]+ ){0,2}limit|asymptotically"
    r"|approximat\w+|heuristic\w*|formally|neglect\w*|up to (?:an? )?(?:\w+ )?(?:error|term|constant|correction)"
    r"|(?:large|small) \$|\$ (?:large|small)|(?:in|within) the (?:[\w-]+ ){1,2}(?:phase|regime)|below the threshold"
    r"|with (?:high )?probability|on the event"
)
_TO_BE_SOLVED = r"solutions? (?:of|to)|solve|solving|(?:saddle|fixed|critical|stationary)[ -]point|we (?:say|call)"
_IF = r"if|iff|when(?:ever)?|provided(?: that)?|unless"
_HYPOTHESIS = re.compile(
    rf"(?i)(?<!\w)(?:{_ASSUMED}|{SPECIAL_CASE}|{_OF_THE_PRIOR}|{_ASYMPTOTIC}|{_TO_BE_SOLVED})s?(?!\w)"
    rf"|\b(?:{_IF}|such that|satisfying|condition|event)(?=\W*%display)|(?<=%display)\W*(?:only )?(?:{_IF})\b(?! %true)"
    r"|\bif(?=\W*then\b)"
)
_IDLE = re.compile(r"(?i)(?:assume|suppose)(?: that)? %true(?:(?:,| and) %true)*[.,]")
_OF_THE_NOISE = re.compile(r"(?i)entries|mean|variance")


def _inline(prose: list[Token], vocabulary: Vocabulary) -> Iterator[tuple[list[Token], Atoms]]:
    for is_formula, part in inline_parts(prose):
        with suppress(InputError):
            yield part, vocabulary.translated(atoms_of(part)) if is_formula else ()


def ranges_around(prose: list[Token], vocabulary: Vocabulary) -> dict[str, str]:
    """The values that a sentence gives to indices, as in "for each $i ∈ {1, 2}$"."""
    found = [ranges_in(atoms, vocabulary) for _, atoms in _inline(prose, vocabulary) if any(map(is_relation, atoms))]
    if None in found:  # such as i ≠ j
        return {}
    return {index: values for ranges in found if ranges for index, values in ranges.items()}


def hypothesis_in(prose: list[Token], vocabulary: Vocabulary) -> str:
    """The words or the inline formula with which a sentence narrows the model; "" if there are none."""
    words, names_noise = "", False
    for part, atoms in _inline(prose, vocabulary):
        if restricts(atoms, vocabulary) or r"\pm1" in spelled(atoms):
            return f"${source_of(part)}$"
        names_noise |= any(vocabulary.role(atom) == "noise" for atom in atoms)
        always_holds = any(map(is_relation, atoms)) and ranges_in(atoms, vocabulary) is not None
        words += "%true" if always_holds else "$" if atoms else "".join(token.text for token in part)
    names_noise |= "noise" in words
    found = (match[0].strip(" ,") for match in _HYPOTHESIS.finditer(_IDLE.sub("", words)))
    return next((text for text in found if not (names_noise and _OF_THE_NOISE.search(text))), "")
