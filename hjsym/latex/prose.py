"""Whether the sentence around a display says that it holds only sometimes, or only nearly."""

import re
from collections.abc import Iterator
from contextlib import suppress
from enum import IntEnum
from typing import NamedTuple

from hjsym.errors import InputError
from hjsym.latex.atoms import Atoms, atoms_of, spelled
from hjsym.latex.conditions import OTHER_PRIOR, PRIOR_OF_SIGNS, ranges_in, restricts
from hjsym.latex.fences import is_relation
from hjsym.latex.source.tokens import Token, inline_parts, source_of
from hjsym.latex.vocabulary import Vocabulary


class Reach(IntEnum):
    """Which counterexamples a hypothesis may rule out."""

    NONE = 0
    BOUND = 1  # as PRIOR for an inequality; an identity is not saved by a bound
    PRIOR = 2  # any but one with independent uniform signs, which are bounded, centred and on the sphere
    ALL = 3


class Hypothesis(NamedTuple):
    reach: Reach = Reach.NONE
    words: str = ""


# In these patterns %display is the display, %earlier another, and %ref a reference. An inline formula is %true if it
# always holds, %known if its reach has been found already, %stated if it has any other relation, and otherwise $.
_ASYMPTOTIC = (
    r"(?:leading|first|lowest|second) order in|(?:leading|lowest) order|in the (?:[\w$-]+ ){0,2}limit|asymptotically"
    r"|approximat\w+\b(?! (?:hamilton|hj|version|equation|(?:weak )?solution))|heuristic\w*|formally|neglect\w*"
    r"|up to (?:an? )?(?:\w+ )?(?:error|term|constant|correction)|(?:large|small) \$|\$ (?:large|small)"
    r"|(?:in|within) the (?:[\w-]+ ){1,2}(?:phase|regime)|below the threshold|with (?:high )?probability(?! (?:one|\$))"
    r"|on the event"
)
_TO_BE_SOLVED = (
    r"(?:solutions? (?:of|to)|solve|solving)(?=[^,.]*%display)|(?:saddle|fixed|critical|stationary)[ -]point"
    r"|we (?:say|call)"
)
_UNPROVED = (
    r"ansatz|(?:symmetr\w+|RS|concentration|decoupling) (?:assumption|hypothesis)"
    r"|\\begin\{(?:def|assum|hyp|cond|conj)[a-z*]*\}"
    r"|(?:if|when|case)\b(?! and only)[^.,]*\b(?:concentrat\w+|self-averaging|no side|absent)"
)
_OF_THE_PRIOR = (
    r"unit (?:variance|norm|sphere)|zero[ -]mean|mean[ -]zero|normali[sz]ation|constraint"
    r"|(?:prior|signal|entries|spins)\b[^.,]{0,20}\b(?:independent|lie in|normali[sz]ed|cent(?:er|r)ed|symmetric|iid)"
    r"|independence of the (?:entries|signals|components|coordinates)"
    r"|(?<!\bno )(?<!\bany )(?:assumption|hypothes[ie]s)(?! that)|under (?:\w+ ){0,2}condition|under[ ~]%ref"
)
_NOT_OF_SIGNS = (
    r"(?:entries|components|coordinates|signals?|prior|spins)\b[^.,]{0,30}"
    r"\b(?:gaussian|normal|uniform on|sparse|bernoulli|laplace|exponential|poisson|nonnegative|positive)"
    r"|sparse (?:[\w-]+ )?(?:entries|signal)|(?:variance|mean|moment) (?:equal to |is |of )?(?:\$|%stated)"
)
_BOUNDED = r"boundedness|(?:bounded|compact) support|(?:prior|signal|entries|spins)\b[^.,]{0,20}\bbounded"
_IF = r"if|iff|when(?:ever)?|provided(?: that)?|unless"
_PHRASES = {
    Reach.ALL: rf"(?:{OTHER_PRIOR}|{_NOT_OF_SIGNS}|{_ASYMPTOTIC}|{_TO_BE_SOLVED}|{_UNPROVED})s?(?!\w)"
    rf"|(?:{_IF}|such that|satisfying|condition|constraint|event)(?=\W*%display)|(?:{_IF})(?=\W*%earlier)",
    Reach.PRIOR: rf"(?:{PRIOR_OF_SIGNS}|{_OF_THE_PRIOR})s?(?!\w)",
    Reach.BOUND: rf"(?:{_BOUNDED})(?!\w)",
}
_CONCLUSION = r"[.;]|\b(?:then|we|one (?:has|gets)|it (?:holds|follows)|and (?:let|fix|set|write|denote|recall))\b|$"
_CLAUSE = re.compile(
    rf"(?i)\b(assume|suppose)\b(.*?)(?={_CONCLUSION})"
    rf"|(?:\b(assum(?:ed|ing)|supposing|(?:assumption|hypothesis) that)|(?<=%display)\W*(?:only )?({_IF}))"
    rf"\b(.*?)(?=[,:]|{_CONCLUSION})"
)
_FILLER = r"that|now|first|also|further|moreover|throughout|here|for (?:simplicity|convenience|now|all|every)|wlog"
_CONTENTS = {
    Reach.ALL: r"%display|%earlier|%stated|contradiction|only if|concentrat|\bzero\b(?![ -]mean)|gaussian|uniform\b"
    r"|spheric|bernoulli|sparse|binary|replica.symm",
    Reach.PRIOR: r"%ref|(?:prior|signal|entries)s?\b(?!.*(?:bounded|compact|finite))|spins|iid|independent"
    r"|cent(?:er|r)ed|symmetric|(?:drawn|sampled) from|distributed|has law|\b(?:above|previous|same)\b",
    Reach.BOUND: r"bounded|compact|finite[\w -]* moment",
    Reach.NONE: r"\b(?:converges?|(?:well.)?defined|makes? sense|exists?|finite|integrable|differentiable|smooth"
    r"|positive|fixed|bayes.optimal(?: setting)?|well.specified)\W*$"
    rf"|^(?:\W|%true|%known|{_FILLER}|without loss of generality)*$",
}
_OF_THE_NOISE = re.compile(r"(?i)entries|mean|variance")
_SIGNS = r"\\\{(?:\\pm1|-1,\+?1|\+?1,-1)\\\}"
_FORMULAS = {
    Reach.PRIOR: rf"(?:.*(?:=|\\in))?(?:\\pm1|{_SIGNS}(?:\^\w)?)"
    r"|(?:\\?\|)[A-Za-z\\]+\\?\|(?:_2)?(?:\^2=[mnN]|=\\sqrt\{[mnN]\})"
    r"|[A-Za-z\\]+_[ijk]\^2=1",
    Reach.BOUND: r"(?:0(?:<|\\leq))?(?:\\?\|)?[^=|]{1,8}?(?:\\?\|)?(?:\^2)?\\leq(?:1|[mnN]|\\sqrt\{[mnN]\})"
    r"|.*\\in[\[(](?:0|-1),1[\])](?:\^\w)?",
}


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


def hypothesis_in(prose: list[Token], vocabulary: Vocabulary) -> Hypothesis:
    """The words or the inline formula with which a sentence narrows the model most."""
    words, found, names_noise = "", [Hypothesis()], False
    for part, atoms in _inline(prose, vocabulary):
        names_noise |= any(vocabulary.role(atom) == "noise" for atom in atoms)
        if restricts(atoms, vocabulary) or r"\pm1" in spelled(atoms):
            reach = next((reach for reach, form in _FORMULAS.items() if re.fullmatch(form, spelled(atoms))), Reach.ALL)
            found.append(Hypothesis(reach, f"${source_of(part)}$"))
            words += "%known"
        elif any(map(is_relation, atoms)):
            words += "%stated" if ranges_in(atoms, vocabulary) is None else "%true"
        else:
            words += "$" if atoms else "".join(token.text for token in part)
    words = re.sub(r"\(?\\(?:eq|c|C|auto)?ref\{[^{}]*\}\)?|\([A-Z]?[\d.]+\)", "%ref", words)
    words = re.sub(r"(?i)\b(?:i\.i\.d|w\.l\.o\.g|a\.s)\.?", lambda match: match[0].replace(".", ""), words)
    for reach, pattern in _PHRASES.items():
        texts = (match[0].strip(" ,") for match in re.finditer(rf"(?i)(?<!\w)(?:{pattern})", words))
        is_noise = names_noise or "noise" in words
        found += (Hypothesis(reach, text) for text in texts if not (is_noise and _OF_THE_NOISE.search(text)))
    for clause in _CLAUSE.finditer(words):
        conjuncts = re.split(r"\band\b(?<!\$ and)(?! only)", clause[2] or clause[5] or "")
        found.append(Hypothesis(max(map(_reach_of, conjuncts)), clause[1] or clause[3] or clause[4]))
    return max(found, key=lambda hypothesis: hypothesis.reach)


def _reach_of(assumed: str) -> Reach:
    """Words that are not recognised may say anything."""
    return next((reach for reach, pattern in _CONTENTS.items() if re.search(pattern, assumed, re.I)), Reach.ALL)
