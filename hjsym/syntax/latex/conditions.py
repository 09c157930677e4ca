"""Telling a remark from a side condition, in a display and in the sentence around it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from hjsym.errors import InputError
from hjsym.syntax.latex.atoms import Atoms, atoms_of, every, spelled
from hjsym.syntax.latex.fences import is_relation
from hjsym.syntax.latex.tokens import Token, inline_parts, source_of
from hjsym.syntax.latex.vocabulary import RANDOM, Vocabulary, letter

_PRIORS = r"rademacher|gaussian|spherical|bernoulli|ising|binary|sparse|product|cent(?:er|r)ed|symmetric|i\.?i\.?d\.?"
_SPECIAL_CASE = (
    rf"(?:{_PRIORS})[ ~]+(?:prior|signal|spin|input|source|entries|case)|prior is (?:{_PRIORS})|on the sphere"
)
_CONNECTIVE = re.compile(
    r"(?i)(?:[\s,;]|\b(?:and|so|that|hence|thus|therefore|while|whereas|but|similarly|likewise|also|then|as well as"
    r"|in particular|that is)\b|i\.e\.)+"
)
_QUANTIFIER = re.compile(r"(?i)[\s,(]*(?:and\s+)?(?:for(?:\s+(?:all|every|each|any))?|all|every|on|where|with)\s*")
_CONDITION = re.compile(
    rf"(?i)\b(?:if|iff|at|when(?:ever)?|provided|unless|otherwise|only|for|under|assum\w*|suppos\w*|hypothes\w*"
    rf"|independen\w*|limit|up to|in (?:law|distribution|probability)|case|rademacher|spherical|{_SPECIAL_CASE})\b"
)
_REMARK = re.compile(
    r"(?i)^\W*(?:by|using|use|from|since|because|see|via|cf|thanks|due|according|recall|step|lemma|prop\w*|theorem|eq)\b"
    r"|nishimori|\bg?ibp\b|by.parts|stein|cauchy|\bc\W*s\b|jensen|h.*lder|young|symmetry|exchangeab|replica|bayes|fubini"
    r"|^\W*\((?:[a-h]|[ivx]+)\)\W*$|definition|differentiat|rearrang|simplif|algebra|convexity|am.+gm"
    r"|chain rule|linearity|expand|tower|\\(?:eq|c|C)?ref|^\W*(?:a\.s|almost surely)\W*$|^\W*[\d.]+\W*$"
)
_ALWAYS = re.compile(r"(?i)\W*(?:for|under|with) (?:all|every|any|each) (?:priors?|sizes?)\W*")
_ASSUMED = r"assum(?:e|ed?|ing|ption)|suppos(?:e|ing)|hypothesis|ansatz|under (?:\w+ ){0,2}condition|constraint"
_OF_THE_PRIOR = (
    r"boundedness|(?:bounded|compact) support|(?:prior|signal|entries|spins)\b[^.,]{0,20}\b(?:bounded|independent"
    r"|lie in|normali[sz]ed|cent(?:er|r)ed|symmetric|i\.i\.d)|unit (?:variance|norm|sphere)|zero[ -]mean|mean[ -]zero"
    r"|normali[sz]ation|independence of the (?:entries|signals|components|coordinates)"
)
_ASYMPTOTIC = (
    r"(?:leading|first|lowest|second) order in|(?:leading|lowest) order|in the (?:[\w$-]+ ){0,2}limit|asymptotically"
    r"|approximat\w+|heuristic\w*|formally|neglect\w*|up to (?:an? )?(?:\w+ )?(?:error|term|constant|correction)"
    r"|(?:large|small) \$|\$ (?:large|small)|(?:in|within) the (?:[\w-]+ ){1,2}(?:phase|regime)|below the threshold"
)
_TO_BE_SOLVED = r"solutions? (?:of|to)|solve|solving|(?:saddle|fixed|critical|stationary)[ -]point|we (?:say|call)"
_HYPOTHESIS = re.compile(
    rf"(?i)(?<!\w)(?:{_ASSUMED}|{_SPECIAL_CASE}|{_OF_THE_PRIOR}|{_ASYMPTOTIC}|{_TO_BE_SOLVED})s?(?!\w)"
    r"|\b(?:if|iff|when(?:ever)?|provided(?: that)?|such that|unless|satisfying|condition|event)(?=\W*%display)"
)
_NAME = r"(?:[A-Za-z]|\\[a-z]+ )(?:_(?:\w|\{\w+\}))?"
_NAMES = rf"\(?(?P<names>{_NAME}(?:,{_NAME})*)\)?"
_ORTHANT = r"(?:[RN](?:_(?:\+|\{\+\+\}|\{(?:>|\\geq )0\}))?|[\[(]0,\+?\\infty \))(?:\^(?:\w|\{[^{}]*\}))?"
_CLAUSES = [
    re.compile(rf"(?:{pattern})(?:[,;]+|$)")
    for pattern in (
        rf"{_NAMES}(?:=|\\in )(?:\\\{{ )?(?P<values>[1-9](?:,[1-9])+)(?:\\\}} )?",
        rf"{_NAMES}\\in \[(?P<count>[1-9])\]",
        rf"{_NAMES}\\in {_ORTHANT}(?:\\times {_ORTHANT})*",
        rf"{_NAMES}(?P<positive>(?:>|\\geq )0)",
        rf"(?P<positive>0(?:<|\\leq )){_NAMES}",
        rf"{_NAMES}(?P<whole>\\geq 1)",
        _NAMES,
    )
]

Kind = Literal["connective", "quantifier", "condition", "remark", "word"]


def kind_of(words: str) -> Kind:
    """What the content of a \\text does. Words that are not recognised may well be a condition."""
    words = re.sub(r"~|\\[ ,;]|\\q?quad", " ", words)
    if _CONNECTIVE.fullmatch(words):
        return "connective"
    if _QUANTIFIER.fullmatch(words):
        return "quantifier"
    if _ALWAYS.fullmatch(words):
        return "remark"
    if _CONDITION.search(words):
        return "condition"
    if _REMARK.search(words):
        return "remark"
    return "word" if re.fullmatch(r"[\w\\]+", words) else "condition"


def ranges_in(atoms: Atoms, vocabulary: Vocabulary) -> dict[str, str] | None:
    """The values of each index in `i, j ∈ {1, 2}`; None unless all the rest, such as t > 0, holds anyway."""
    text = "".join(spelled((atom,)) + " " * (atom.text[0] == "\\" and not atom.sub + atom.sup) for atom in atoms)
    if len(text) > 200:
        return None
    if text[:1] + text[-1:] == "()" and "(" not in text[1:]:
        text = text[1:-1]
    ranges: dict[str, str] = {}
    while text:
        match = next(filter(None, (clause.match(text) for clause in _CLAUSES)), None)
        if not match:
            return None
        found = {key: value for key, value in match.groupdict().items() if value}
        names = re.sub(r"[\\_{} ]", "", found["names"]).split(",")
        roles = {vocabulary.roles.get(name, "") for name in names}
        values = found.get("values", "").replace(",", "") or "123456789"[: int(found.get("count", 0))]
        if (values and roles != {""}) or ("whole" in found and roles != {"size"}):
            return None
        if "positive" in found and roles - {"", "size", "parameter"}:
            return None
        ranges |= dict.fromkeys(names, values) if values else {}
        text = text[match.end() :]
    return ranges


def restricts(atoms: Atoms, vocabulary: Vocabulary) -> bool:
    """Whether a formula narrows the model, as t = 0, m = n, |x|² = m and x ∈ {±1} do."""
    place = next((place for place, atom in enumerate(atoms) if is_relation(atom)), None)
    if place is None or vocabulary.averages(atoms) or ranges_in(atoms, vocabulary) is not None:
        return False
    left, right = every(atoms[:place]), every(atoms[place + 1 :])
    if re.fullmatch(r"N=(\\sqrt\{(mn|nm)\}|\((mn|nm)\)\^.*)|h=\(h_1.*", spelled(atoms)):
        return False
    subject = next((atom for atom in [*left, *right] if letter(atom)), None)
    is_identity = all(any(vocabulary.role(atom) in RANDOM for atom in side) for side in (left, right))
    return bool(subject and vocabulary.role(subject)) and not is_identity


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
    words = ""
    for part, atoms in _inline(prose, vocabulary):
        if restricts(atoms, vocabulary):
            return f"${source_of(part)}$"
        words += "$" if atoms else "".join(token.text for token in part)
    match = _HYPOTHESIS.search(words)
    return match[0] if match else ""
