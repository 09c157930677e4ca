"""The walk through a manuscript: each sentence adds to what is known, and leaves its other relations as claims."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from hjsym.documents import gibbs
from hjsym.documents.defining import Role, covariance_of, role_of, signature
from hjsym.documents.hypotheses import PERSISTS, Hypothesis, carries_on, in_sentence, in_words, is_about_indices
from hjsym.documents.laws import laws_in, merged, unread_prior, with_orthogonality
from hjsym.documents.quantities import averages_in, functions_in, is_existential, numbers_in, ranges_in
from hjsym.documents.sentences import Sentence, Statement
from hjsym.documents.stating import read_measures
from hjsym.documents.subjects import subjects_of
from hjsym.latex.atoms import Atoms, every
from hjsym.latex.heads import BRACKET, Head, head_of
from hjsym.latex.meaning.context import Context, Definition, Law, Range, Usage
from hjsym.latex.source.pieces import Boundary
from hjsym.latex.statements import Link
from hjsym.latex.symbols import ANGLE, GIVEN, is_mean, lone_symbol, split, text_of

_STATEMENTS = re.compile(r"(?i)lem|the?o?r?e?m|prop|cor|claim|exerc|exam|remark")
_NO_CLAIMS = re.compile(r"(?i)def|assum|hyp|cond|conj|algo")
_SUPPOSES = re.compile(
    r"(?i)\W*(?:when|if|for|in the (?:special )?case|with|at|under)\b|.*\b(?:for (?:example|instance)|e\.g)"
)
_SETS = re.compile(
    r"(?i)\b(?:set|take|choose|fix|assume|suppose|let|specialis|specializ|restrict|consider|put|choice)\w*"
)
_RENAMES = re.compile(r" (?:be|now denote) (?:an?|another|any)\b")
_MATCHED = re.compile(r"(?i)bayes.optimal|\bmatched|well.specified")


@dataclass(frozen=True)
class Assertion:
    """A link with all that the text has said by then. If it is a `definition`, it is no claim."""

    link: Link
    context: Context
    hypothesis: Hypothesis
    is_inline: bool = False
    is_definition: bool = False
    tied: dict[str, Atoms] = field(default_factory=dict)
    """Parameters of a measure that the text has since fixed by an equation."""


class Binder:
    def __init__(self, usage: Usage, names: frozenset[str]) -> None:
        self.context = Context(usage)
        self.names = names
        """The symbols of a model that the user has named."""
        self.spaces: dict[str, Law] = {}
        self.tied: dict[str, Atoms] = {}
        self.last_side: Atoms = ()
        self.lasting = self.in_lemma = self.in_paragraph = self.last = Hypothesis()
        self.before_case: Context | None = None
        """What was known before a sentence such as "If X is Gaussian, …"."""
        self.environments: list[str] = []

    def boundary(self, boundary: Boundary) -> None:
        """A lemma's hypotheses hold to the end of its proof."""
        self.in_paragraph = Hypothesis()
        if boundary.kind == "section":
            if boundary.level <= 2:
                self.context = replace(self.context.copy(), section=self.context.section + 1)
                self.lasting, self.tied = (
                    Hypothesis(),
                    {key: value for key, value in self.tied.items() if boundary.level > 1},
                )
            self.in_lemma, self.last = Hypothesis(), Hypothesis()
        elif boundary.kind == "begin":
            self.environments.append(boundary.name)
            if _NO_CLAIMS.match(boundary.name):
                self.in_lemma = Hypothesis(f"it stands in the environment {boundary.name}")
            elif _STATEMENTS.match(boundary.name):
                self.in_lemma = Hypothesis()
            elif "proof" in boundary.name.lower():
                self.in_lemma = self.last_lemma
        elif boundary.kind == "end":
            self.environments = self.environments[:-1]
            if _STATEMENTS.match(boundary.name) or _NO_CLAIMS.match(boundary.name) or "proof" in boundary.name.lower():
                self.last_lemma = self.in_lemma if _STATEMENTS.match(boundary.name) else Hypothesis()
                self.in_lemma = self.last = Hypothesis()

    last_lemma = Hypothesis()

    def sentence(self, sentence: Sentence) -> Iterator[Assertion]:
        is_carried = carries_on(sentence)
        if self.before_case and not (is_carried or sentence.continues or self._is_in_statement):
            self.context = replace(self.context, laws=self.before_case.laws, ranges=self.before_case.ranges)
            self.before_case = None
        earlier, self.context = self.context, self.context.copy()
        understood = self._read_words(sentence, earlier)
        roles, cases = self._read_definitions(sentence, understood)
        read_measures(sentence, roles, self.context, self.spaces)
        hypothesis = self._in_force(sentence, in_sentence(sentence, understood, cases), is_carried=is_carried)
        if vars(self.context) == vars(earlier):
            self.context = earlier
        for number, formula in enumerate(sentence.formulas):
            for link in formula.links:
                role = roles.get(id(link), Role("claim"))
                doubt = Hypothesis(formula.doubt or role.doubt) + in_words(
                    re.sub(r"\$[^$]*[=<>][^$]*\$", "%stated", link.preface)
                )
                if not link.left and link.sign and not formula.is_inline:
                    link = replace(link, left=self.last_side, is_first=False)
                context = earlier if role.kind == "restatement" else self.context
                is_definition = role.kind not in ("claim", "restatement")
                if not formula.is_inline or not (is_definition or link.fault):
                    yield Assertion(
                        link,
                        context,
                        in_sentence(sentence, understood, cases, number) + hypothesis + doubt,
                        formula.is_inline,
                        is_definition,
                        dict(self.tied),
                    )
                self.last_side = self.last_side if formula.is_inline else link.right

    @property
    def _is_in_statement(self) -> bool:
        return any(_STATEMENTS.match(name) or "proof" in name.lower() for name in self.environments)

    def _in_force(self, sentence: Sentence, own: Hypothesis, *, is_carried: bool) -> Hypothesis:
        """What earlier sentences assume of this one. What it assumes itself is kept for later ones."""
        if sentence.opens_paragraph and not is_carried:
            self.in_paragraph = Hypothesis()
        carried = self.last if is_carried else Hypothesis()
        hypothesis, self.last = carried + self.in_paragraph + self.in_lemma + self.lasting, own + carried
        if _SETS.search(sentence.text):
            is_assumed = re.search(r"(?i)assum|suppos|ansatz", sentence.text)
            kept = own if is_assumed else Hypothesis(cases=own.cases)
            if self._is_in_statement:
                self.in_lemma += kept
            elif PERSISTS.search(sentence.text):
                self.lasting += kept
            else:
                self.in_paragraph += kept
                self.lasting += Hypothesis(prior=kept.prior, cases=kept.cases)
        elif self._is_in_statement and not any("proof" in name.lower() for name in self.environments):
            self.in_lemma += own
        return hypothesis

    def _read_words(self, sentence: Sentence, earlier: Context) -> set[int]:
        """Laws, ranges, functions and averages. Returns the numbers of the formulas that were read as such."""
        context, subjects = self.context, list(subjects_of(sentence))
        is_case = bool(_SUPPOSES.match(sentence.text)) or self._is_in_statement
        places = set()
        for key, law in laws_in(sentence, subjects, context, self.spaces):
            if key in context.ranges and not (law.gaussian or law.dimensions or key in context.laws):
                continue
            if (
                is_case
                and (earlier.measures or _asserts(sentence))
                and (law.prior or law.constraints or key in earlier.laws or not law.gaussian)
            ):
                self.before_case = self.before_case or earlier
            context.laws[key] = with_orthogonality(merged(context.laws.get(key), replace(law, section=context.section)))
            places |= {id(part) for part in law.constraints} | {law.span.start}
        understood = {k for k, formula in enumerate(sentence.formulas) if _holds_law(formula, places)}
        for number, formula in enumerate(sentence.formulas):
            for part in formula.parts:
                found = dict(ranges_in(part))
                understood |= (
                    {number}
                    if (found and formula.is_inline) or (formula.is_inline and is_about_indices(part))
                    else set()
                )
                for key, limits in found.items():
                    self._note_range(key, limits, sentence, earlier, is_case=is_case)
        context.ranges |= {
            key: Range()
            for key in numbers_in(subjects)
            if key not in context.ranges and key not in context.laws and not is_existential(sentence)
        }
        for key, said in functions_in(sentence, subjects, context):
            if said not in ("", "convex") or key not in context.definitions:
                context.functions[key] = said or context.functions.get(key, "")
                context.definitions.pop(key, None)
        for symbol in (one for subject in subjects if _RENAMES.match(subject.after) for one in subject.symbols):
            if symbol.stem in context.definitions and re.search(rf"(?i)let ⟦\d+⟧{_RENAMES.pattern}", sentence.text):
                context.definitions[symbol.stem] = tuple(
                    replace(one, weak=one.head.key == symbol.key or one.weak)
                    for one in context.definitions[symbol.stem]
                )
        for is_same in (_is_first_replica(formula.atoms) for formula in sentence.formulas):
            context.first_replica = context.first_replica if is_same is None else is_same
        context.is_matched |= bool(_MATCHED.search(sentence.text))
        context.averages |= dict(averages_in(sentence))
        context.unread_prior = context.unread_prior or unread_prior(sentence)
        return understood

    def _note_range(self, key: str, limits: Range, sentence: Sentence, earlier: Context, *, is_case: bool) -> None:
        known = self.context.ranges.get(key)
        if known is None and (
            is_existential(sentence) or (key in ("C", "L", "K", "c") and key not in self.context.usage.sizes)
        ):
            return
        if known and limits.high and not known.high:
            self.before_case = self.before_case or earlier
        low = limits.low or (known.low if known and limits.high else None)
        self.context.ranges[key] = Range(
            low or (_zero(limits.high) if limits.high else None),
            limits.high or (known.high if known and limits.low else None),
        )

    def _read_definitions(self, sentence: Sentence, understood: set[int]) -> tuple[dict[int, Role], list[Atoms]]:
        roles: dict[int, Role] = {}
        cases: list[Atoms] = []
        for number, formula in enumerate(sentence.formulas):
            for link in formula.links:
                role = self._role(link, sentence, number, is_law=number in understood)
                roles[id(link)] = role
                cases += [link.chain] * (
                    role.kind == "case" or (formula.is_inline and is_about_indices(link.chain) and link.is_first)
                )
            kinds = {roles[id(link)].kind for link in formula.links}
            understood |= {number} if kinds and kinds.isdisjoint({"claim", "tie"}) else set()
        return roles, cases

    def _role(self, link: Link, sentence: Sentence, number: int, *, is_law: bool) -> Role:
        context, formula = self.context, sentence.formulas[number]
        is_constraint = any(link.chain is part for law in context.laws.values() for part in law.constraints)
        if is_constraint or (is_law and (formula.is_inline or len(formula.links) == 1)):
            return Role("law")
        if process := covariance_of(link, context):
            context.processes[process.head.stem] = process
            context.definitions.pop(process.head.stem, None)
            return Role("law" if process.body == link.right else "claim")
        role = role_of(
            link, sentence.before(number), sentence.after(number), context, self.names, is_inline=formula.is_inline
        )
        if role.kind == "fact":
            last = split(link.chain, ("=",))[-1] if link.sign and link.sign.text == "=" else link.right
            context.facts += ((*link.left, *filter(None, [link.sign]), *last),)
        elif role.kind == "tie" and role.head:
            self.tied[role.head.symbol.key] = link.right
        elif role.definition and role.head:
            self._define(role.head, role.definition)
        return role

    def _define(self, head: Head, definition: Definition) -> None:
        context, stem = self.context, head.symbol.stem
        has_weight = any(True for _ in gibbs.summations(definition.body))
        is_bracket = has_weight and not any(map(is_mean, every(definition.body))) and definition.formals is not None
        if stem == BRACKET and (
            is_bracket
            or not any(map(is_mean, definition.body))
            or any(atom.text == GIVEN for atom in every(definition.body))
        ):
            return
        if is_bracket and head.symbol.letter in ("omega", "Omega") and len(definition.formals or ()) == 1:
            context.averages[stem] = "gibbs"
            return
        others = tuple(
            one
            for one in context.definitions.get(stem, ())
            if one.is_declared or signature(one, context) != signature(definition, context)
        )
        context.definitions[stem] = (*others, definition)
        if stem in context.processes and signature(context.processes[stem], context) == signature(definition, context):
            del context.processes[stem]
        context.declared.pop(stem, None)


def _asserts(sentence: Sentence) -> bool:
    """Whether it has a display about an average, and so is no statement of the model."""
    links = (link for formula in sentence.formulas if not formula.is_inline for link in formula.links)
    return any(not head_of(link.left) and any(atom.words == ANGLE for atom in every(link.chain)) for link in links)


def _zero(like: Atoms) -> Atoms:
    return (replace(like[0], text="0"),)


def _holds_law(formula: Statement, places: set[int]) -> bool:
    return any(
        id(part) in places or any(atom.span.start in places for atom in part if len(part) > 1)
        for part in formula.parts[:1]
    )


def _is_first_replica(atoms: Atoms) -> bool | None:
    """True for x = x^1, False for a list that starts x, x^1, and None for anything else."""
    first, second = (lone_symbol(atoms[k : k + 1]) for k in (0, 2))
    if first and second and first.stem == second.stem and not first.sup and text_of(second.sup).strip("()") == "1":
        return {"=": True, ",": False}.get(atoms[1].text)
    return None
