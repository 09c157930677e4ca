"""Telling a remark from a side condition."""

import re
from typing import Literal

from hjsym.latex.atoms import GAP, Atoms, every, spelled
from hjsym.latex.fences import is_relation
from hjsym.latex.vocabulary import RANDOM, Vocabulary, letter

_PRIOR = r"(?:{0})[ ~]+(?:prior|signal|spin|input|source|entries|case)|prior is (?:{0})"
PRIOR_OF_SIGNS = _PRIOR.format(r"rademacher|ising|product|cent(?:er|r)ed|symmetric|i\.?i\.?d\.?") + "|on the sphere"
OTHER_PRIOR = _PRIOR.format("gaussian|spherical|bernoulli|binary|sparse")
_CONNECTIVE = re.compile(
    r"(?i)(?:[\s,;]|\b(?:and|so|that|hence|thus|therefore|while|whereas|but|similarly|likewise|also|then|as well as"
    r"|in particular|that is)\b|i\.e\.)+"
)
_QUANTIFIER = re.compile(
    r"(?i)[\s,(]*(?:and\s+)?(?:for(?:\s+(?:all|every|each|any))?|(?:at )?(?:all|every)|on|where|with)\s*"
)
_CONDITION = re.compile(
    rf"(?i)\b(?:if|iff|at|when(?:ever)?|provided|unless|otherwise|only|for|under|assum\w*|suppos\w*|hypothes\w*"
    rf"|independen\w*|limit|up to|in (?:law|distribution|probability)|case|rademacher|spherical"
    rf"|{PRIOR_OF_SIGNS}|{OTHER_PRIOR})\b"
)
_RULE_APPLIED = re.compile(
    r"(?i)(?:nishimori|\bg?ibp\b|by.parts|stein|cauchy|jensen|symmetry|replicas)(?!.*\b(?:large|small|prior|spin))"
)
_REMARK = re.compile(
    r"(?i)^\W*(?:by|using|use|from|since|because|see|via|cf|thanks|due|according|recall|step|lemma|prop\w*|theorem|eq)\b"
    r"|nishimori|\bg?ibp\b|by.parts|stein|cauchy|\bc\W*s\b|jensen|h.*lder|young|symmetry|exchangeab|replica|bayes|fubini"
    r"|^\W*\((?:[a-h]|[ivx]+)\)\W*$|definition|differentiat|rearrang|simplif|algebra|convexity|am.+gm"
    r"|identity|inequality|decomposition|property|cancel|chain rule"
    r"|linearity|expand|tower|\\(?:eq|c|C)?ref|^\W*(?:a\.s|almost surely)\W*$|^\W*[\d.]+\W*$"
)
_ALWAYS = re.compile(
    r"(?i)\W*(?:(?:for|under|with) (?:all|every|any|each) (?:priors?|sizes?)"
    r"|always|as (?:desired|claimed|required|announced|expected)"
    r"|(?:and )?(?:similarly|likewise|analogously|(?:the )?same(?: holds)?) (?:for|with|in))\W*"
)
_RESTATED = (
    r"N(:?=|\\coloneqq)(\\sqrt\{(mn|nm)\}|\((mn|nm)\)\^.*)|N\^2=(mn|nm)|h:?=\(h_1.*|m=m\(n\)|m=\\alphan|m/n=\\alpha"
    r"|[UVW](_.*)?\\simN\(0.*|[^=]*\\sim(P|p|\\mu|\\nu|\\pi|\\langle).*"
)
_NAME = r"(?:[A-Za-z]|\\[a-z]+ )(?:_(?:\w|\{\w+\}))?"
_NAMES = rf"\(?(?P<names>{_NAME}(?:,{_NAME})*)\)?"
_ORTHANT = (
    r"(?:[RN](?:_(?:\+|\{\+\+\}|\{(?:>|\\geq )0\}))?|[\[(]0,(?:\+?\\infty \)|[KLMRT][\])]))(?:\^(?:\w|\{[^{}]*\}))?"
)
_CLAUSES = [
    re.compile(rf"(?:{pattern})(?:[,;]+|$)")
    for pattern in (
        rf"{_NAMES}(?:=|\\in )(?:\\\{{ )?(?P<values>[1-9](?:,[1-9])+)(?:\\\}} )?",
        rf"{_NAMES}\\in \[(?P<count>[1-9])\]",
        rf"{_NAMES}\\in {_ORTHANT}(?:\\times {_ORTHANT})*",
        rf"{_NAMES}(?P<positive>(?:>|\\geq |\\neq )0)",
        rf"(?P<positive>0(?:<|\\leq )){_NAMES}(?:(?:<|\\leq )[KLMRT])?",
        rf"\|?{_NAMES}\|?(?P<positive>(?:<|\\leq )[KLMRT])",
        rf"{_NAMES}(?P<whole>\\geq 1)",
        rf"{_ORTHANT}(?:\\times {_ORTHANT})*",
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
    if conditions := _CONDITION.findall(words):
        is_idle = {word.lower() for word in conditions} <= {"for", "under", "independence", "independent"}
        return "remark" if is_idle and _RULE_APPLIED.search(words) else "condition"
    if _REMARK.search(words):
        return "remark"
    return "word" if re.fullmatch(r"[\w\\]+", words) else "condition"


def always_holds(words: str, atoms: Atoms, vocabulary: Vocabulary) -> bool:
    """Whether these words and the formula after them exclude nothing, as "if t > 0" and "in ℝ₊³" do."""
    if not (match := re.fullmatch(r"(?i)[\s,]*(?:if|when(?:ever)?|provided(?: that)?|(in))[\s~]*", words)):
        return False
    formula = tuple(atom for atom in atoms if atom.text not in (".", GAP))
    is_stated = re.search(r"R_|infty", spelled(formula)) if match[1] else any(map(is_relation, formula))
    return bool(is_stated) and ranges_in(formula, vocabulary) == {}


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
        names = re.sub(r"[\\_{} ]", "", found.get("names", "")).split(",")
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
    if re.fullmatch(_RESTATED, spelled(atoms)):
        return False
    subject = next((atom for atom in [*left, *right] if letter(atom)), None)
    is_identity = all(any(vocabulary.role(atom) in RANDOM for atom in side) for side in (left, right))
    return bool(subject and vocabulary.role(subject)) and not is_identity
