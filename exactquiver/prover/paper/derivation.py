"""A theorem is a value that can be built only if the steps of its proof fit together.

The steps are read in order, and equations are compared by the kernel's normal form. A step may use only what the
theorem is given, a definition of a new symbol, the hypothesis of an induction that it is inside, and what an earlier
step gave. So no argument is circular, but through an `Induction`. Each conclusion must be reached, and each step must
be needed for one.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from types import MappingProxyType
from typing import NamedTuple

from exactquiver.errors import Error, Undecided
from exactquiver.kernel import NAME
from exactquiver.prover.paper import library
from exactquiver.prover.paper.certificates import certified, combined
from exactquiver.prover.paper.facts import FACTS, INDUCTIONS, PROPERTIES, READING
from exactquiver.prover.paper.hypotheses import DEFINITIONS, HYPOTHESES, RADIAL, RESCALING, signature
from exactquiver.prover.paper.statements import STATEMENTS, Statement
from exactquiver.verdict import Verdict

Substitution = Mapping[str, str]

_ACTIVATIONS: dict[str | None, tuple[str, Mapping[str, str]]] = {
    None: ("", {}),
    "any": (" The activations are of any kind.", {}),
    "radial": (" The activations are radial.", RADIAL),
    "rescaling": (" Each activation is $v -> lambda(v)*v$, for any function $lambda$.", RESCALING),
}
"""For each kind of activation, the sentence that ends a theorem's statement, and the definitions that it may use."""


class Use(NamedTuple):
    """A step: the statement, trusted fact or lemma of this `name`, with formulas put in `place` of some symbols."""

    name: str
    place: Substitution = MappingProxyType({})


class Induction(NamedTuple):
    """A step: the `invariant` holds at every stage.

    It must be known at the `base`. From it, the `body` must reach each `following` form of it. `last` names the
    symbols of the last stage.
    """

    over: str
    invariant: tuple[str, ...]
    base: Substitution
    following: tuple[Substitution, ...]
    body: tuple[Use | Induction, ...]
    last: Substitution = MappingProxyType({})


class Plan(NamedTuple):
    """What a theorem `says`, is `given` and `shows`, the kind of its `activations`, and a `proof` not yet checked."""

    says: str
    given: tuple[str, ...]
    shows: tuple[str, ...]
    proof: tuple[Use | Induction, ...]
    activations: str | None = None

    @property
    def statement(self) -> str:
        if self.activations not in _ACTIVATIONS:
            raise Undecided(f"no theorem can be stated about {self.activations} activations, which have no definition.")
        return self.says + _ACTIVATIONS[self.activations][0]


def put(text: str, place: Substitution) -> str:
    """An equation with formulas in place of some symbols. A property stays as it is.

    >>> put("s = alpha_i*s_red", {"s": "s + W*x", "alpha_i": "Q_i"})
    '(s + W*x) = Q_i*s_red'
    """
    if not place or text in PROPERTIES.values():
        return text
    enclosed = {old: new if NAME.fullmatch(new) else f"({new})" for old, new in place.items()}
    return NAME.sub(lambda name: enclosed.get(name[0], name[0]), text)


@cache
def _normal(text: str) -> Hashable:
    """A key that is equal for equations that expand alike, and None for one that always holds."""
    if "$" in text or "=" not in text:
        return text
    try:
        polynomial = signature(text).equation(text)
    except Error as error:
        raise Undecided(f"{text} is ill-formed: {error}") from None
    return (polynomial.shape, frozenset(polynomial.terms.items())) if polynomial.terms else None


def _symbols(texts: Iterable[str]) -> set[str]:
    return set(NAME.findall(" ".join(text for text in texts if text not in PROPERTIES.values())))


class _Reader:
    """Reads a proof, keeping what is known so far, each with the numbers of the steps that it rests on."""

    def __init__(self, plan: Plan, lemmas: Mapping[str, Plan]) -> None:
        self.plan, self.lemmas = plan, lemmas
        self.allowed = {**DEFINITIONS, **_ACTIVATIONS[plan.activations][1]}
        self.known: dict[Hashable, frozenset[int]] = {None: frozenset()}
        self.mentioned: set[str] = set()
        self.defined: dict[str, str] = {}
        self.read: list[str] = []
        self.statements: dict[str, Statement] = {}
        self.definitions: dict[str, None] = {}
        self.trusts: dict[str, None] = {}
        self.learn(plan.given, frozenset())
        self.steps(plan.proof)
        needed = self.require(plan.shows, "the theorem's conclusion")
        if idle := [name for number, name in enumerate(self.read) if number not in needed]:
            raise Undecided(f"no conclusion needs {idle[0]}.")

    def learn(self, texts: Iterable[str], rests_on: frozenset[int]) -> None:
        for text in texts:
            self.known.setdefault(_normal(text), rests_on)
            self.mentioned |= _symbols([text])

    def require(self, texts: Iterable[str], what: str) -> frozenset[int]:
        rests_on = frozenset[int]()
        for text in texts:
            if _normal(text) not in self.known:
                raise Undecided(f"nothing gives {what}: {text.replace('$', '')}.")
            rests_on |= self.known[_normal(text)]
        return rests_on

    def define(self, text: str) -> None:
        symbol, formula = text.split(" = ")
        if _normal(self.defined.get(symbol, "")) != _normal(text):
            if not NAME.fullmatch(symbol) or symbol in self.mentioned | _symbols([formula]):
                raise Undecided(f"{text} is no definition, since {symbol} already has a meaning.")
            self.defined[symbol] = text
            self.learn([text], frozenset())

    def steps(self, steps: Iterable[Use | Induction]) -> None:
        for step in steps:
            own = frozenset([len(self.read)])
            if isinstance(step, Induction):
                self.read.append(f"the induction over the {step.over}")
                self.induction(step, own)
            else:
                self.read.append(f"the step {step.name!r}")
                needs, gives, definitions = self.rule(step.name)
                for text in definitions:
                    self.define(put(text, step.place))
                rests_on = self.require((put(text, step.place) for text in needs), f"a hypothesis of {step.name!r}")
                self.learn((put(text, step.place) for text in gives), rests_on | own)

    def rule(self, name: str) -> tuple[Iterable[str], Iterable[str], Iterable[str]]:
        """What a step needs, gives and defines."""
        if name in STATEMENTS:
            statement = self.statements[name] = STATEMENTS[name]
            definitions = [h for h in statement.hypotheses if h in self.allowed]
            self.definitions |= dict.fromkeys(definitions)
            needs = [HYPOTHESES[h] for h in statement.hypotheses]
            return needs, statement.conclusions.values(), [HYPOTHESES[h] for h in definitions]
        if name in FACTS:
            self.trusts[FACTS[name].says] = None
            return FACTS[name].needs, FACTS[name].gives, ()
        if name not in self.lemmas:
            raise Undecided(f"{name!r} is not a statement, a trusted fact or an earlier lemma.")
        lemma = _Reader(self.lemmas[name], earlier(name, self.lemmas))
        if lemma.plan.activations not in (None, "any", self.plan.activations):
            raise Undecided(f"{name!r} is only about {lemma.plan.activations} activations.")
        self.statements |= lemma.statements
        self.definitions |= lemma.definitions
        self.trusts |= lemma.trusts
        shown = _symbols(lemma.plan.shows)
        return lemma.plan.given, lemma.plan.shows, [text for symbol, text in lemma.defined.items() if symbol in shown]

    def induction(self, step: Induction, own: frozenset[int]) -> None:
        def at(place: Substitution) -> list[str]:
            return [put(text, place) for text in step.invariant]

        # What is known of one stage must not be used at another. A vertex's own matrices are known at every vertex.
        varying = {s for place in (step.base, *step.following) for s in place if not s.endswith(("_i", "_j"))}
        if stale := varying & self.mentioned:
            raise Undecided(f"the induction over the {step.over} varies {min(stale)}, which already has a meaning.")
        if not step.base or set(step.base) - {symbol for place in step.following for symbol in place}:
            raise Undecided(f"the induction over the {step.over} needs a base, and a next stage for each symbol in it.")
        self.trusts[INDUCTIONS[step.over]] = None
        rests_on = self.require(at(step.base), f"the base of the induction over the {step.over}") | own
        before = set(self.known)
        self.learn(step.invariant, own)
        self.steps(step.body)
        for place in step.following:
            rests_on |= self.require(at(place), f"the next stage of the induction over the {step.over}")
        # The invariant now holds at every stage, and so does all that the body drew from it.
        for key in set(self.known) - before:
            self.known[key] |= rests_on
        self.learn(at(step.last), rests_on)


def earlier(name: str, plans: Mapping[str, Plan]) -> dict[str, Plan]:
    """The plans before this one, which are all that it may use as lemmas."""
    return dict(list(plans.items())[: list(plans).index(name)])


@dataclass(frozen=True, init=False, repr=False)
class Theorem:
    """A `statement` for all widths, with the equations that it is `given` and `shows`.

    `steps` are the statements that the kernel checks, and `trusts` is all else that it rests on. Building one raises
    `Undecided` unless the steps fit together.
    """

    statement: str
    given: tuple[str, ...]
    shows: tuple[str, ...]
    steps: Mapping[str, Statement] = field(hash=False)
    definitions: tuple[str, ...]
    trusts: tuple[str, ...]

    def __init__(self, plan: Plan, lemmas: Mapping[str, Plan]) -> None:
        statement, proof = plan.statement, _Reader(plan, lemmas)
        if not proof.statements:
            raise Undecided("the proof has no step for the kernel to check.")
        vars(self).update(statement=statement, given=plan.given, shows=plan.shows, steps=proof.statements)
        vars(self).update(definitions=tuple(proof.definitions), trusts=(*proof.trusts, READING))

    def __repr__(self) -> str:
        return f"Theorem: {self.statement.replace('$', '')}"

    def verdict(self) -> Verdict:
        """Have the kernel check each step, and compare the definitions with what the library computes."""
        library.confirm(self.definitions)
        reason = "the steps fit together, and the kernel accepts a certificate for each"
        certificate = combined([certified(name) for name in self.steps])
        trusts = tuple(trust.replace("$", "") for trust in self.trusts)
        return Verdict("proved", "all widths", reason, certificate=certificate, trusts=trusts)
