"""What is known to be non-negative and why, and the normal forms in which polynomials are compared."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

from exactquiver import kernel
from exactquiver.kernel import SCALAR, Monomial, Polynomial, Shape, Word, collect
from exactquiver.prover import pieces
from exactquiver.prover.pieces import minus
from exactquiver.prover.rewriting import Budgeted, Exhausted
from exactquiver.prover.steps import Fact, Term
from exactquiver.prover.theory import Theory

Form = dict[Monomial, Fraction]
UNIT: Monomial = ((), ())
_TURNS = 8  # enough to cancel a factor or split a logarithm
_CITED = re.compile(r"\{#(\d+)\}")


class Unfounded(Exception):
    """A step needs an equation that the rules don't show, as can happen while they are incomplete."""


@dataclass(eq=False)
class Step:
    """A polynomial, its relation to zero, and a formula whose form shows that relation to the kernel."""

    polynomial: Polynomial
    relation: str
    text: str

    @property
    def is_identity(self) -> bool:
        return self is identity(self.polynomial.shape[0])


def single(key: Monomial, shape: Shape = SCALAR) -> Polynomial:
    return Polynomial(shape, {key: Fraction(1)})


@cache
def identity(size: str) -> Step:
    return Step(pieces.identity(size), ">", pieces.identity(size).text())


def square(side: Polynomial, middle: Step | None = None) -> Step:
    """SᵀS, or SᵀHS."""
    if middle is None or middle.is_identity:
        return Step(side.transpose().times(side), ">=", f"square({side.text()})")
    return Step(side.transpose().times(middle.polynomial).times(side), ">=", f"square({side.text()}, {middle.text})")


class Ledger(Budgeted):
    """The steps that are `known`, on top of a theory's equations. All work comes out of the theory's budget."""

    def __init__(self, theory: Theory) -> None:
        self.theory, self.signature, self.completion = theory, theory.signature, theory.completion
        self.equations = [fact.polynomial for fact in theory.equations if fact.polynomial.terms]
        self.known: list[Step] = []
        self.limited = False  # whether an attempt was too large to make
        self._facts: list[Fact] = []
        self._values: dict[str, kernel.Value] = {}
        self._settled: set[Word] = set()
        self._normal: dict[tuple[Monomial, Shape], Form] = {}
        self._letters: dict[Monomial, list[str]] = {}
        # Columns of an orthogonal matrix, such as those that select a block, don't make a word any more complex.
        units = (max(p.terms)[1] for p in self.equations if len(p.terms) == 2 and UNIT in p.terms)
        self._free = {word[0].name for word in units if len(word) == 2 and word[0].name == word[1].name}

    def spend(self, work: int) -> None:
        self.completion.spend(work)
        self.signature.work = 0  # the limit on one certificate doesn't apply to all that a search tries

    def settle(self, keys: Iterable[Monomial]) -> None:
        """Add rules for the traces in some monomials, and for those that these rules lead to and are no longer."""
        pending = [number for numbers, _ in keys for number in numbers]
        for number in pending:
            function, arguments = self.signature.calls.get(number[0].name, ("", []))
            if function == "tr" and number not in self._settled:
                self._settled.add(number)
                for fact in list(self.theory.traces(arguments[0])):
                    found = (n for numbers, _ in self.learn(fact).terms for n in numbers)
                    pending += [n for n in found if len(self.loop(n)) <= len(self.loop(number))]

    def learn(self, fact: Fact) -> Polynomial:
        """Make a rule of what remains of an equation. Its overlaps are left, since there are hundreds of such rules."""
        remainder, proof = self.completion.reduce(fact.polynomial)
        if remainder.terms:
            terms = [*fact.proof, *(term.scaled(-1) for term in proof)]
            self.completion.add(self.completion.rule(Fact(remainder, proof=terms)))
            self._normal.clear()
        return remainder

    def advance(self, goals: list[Polynomial]) -> None:
        """Let the theory use the signs and calls that are new to it, on a tenth of the budget."""
        kept, self.completion.budget = self.completion.budget * 9 // 10, self.completion.budget // 10
        with suppress(Exhausted):
            for _ in range(_TURNS):
                self.theory.advance(goals)
        self.completion.budget = kept
        self._normal.clear()
        self._settled.clear()

    def normal(self, key: Monomial, shape: Shape) -> Form:
        if not self.completion.rules:
            return {key: Fraction(1)}
        if (key, shape) not in self._normal:
            self.spend(8)
            self._normal[key, shape] = self.completion.reduce(single(key, shape))[0].terms
        return self._normal[key, shape]

    def reduced(self, p: Polynomial) -> Polynomial:
        self.settle(p.terms)
        self.spend(4 * len(p.terms))
        parts = ((other, c * d) for key, c in p.terms.items() for other, d in self.normal(key, p.shape).items())
        return collect(p.shape, parts)

    def same(self, a: Polynomial, b: Polynomial) -> bool:
        return a.shape == b.shape and not self.reduced(minus(a, b)).terms

    def loop(self, number: Word) -> Word:
        """The word of which a number is the trace."""
        function, arguments = self.signature.calls.get(number[0].name, ("", []))
        return next(iter(arguments[0].terms))[1] if function == "tr" else number

    def letters(self, key: Monomial) -> list[str]:
        """The names in a monomial, with those inside its traces."""
        if key not in self._letters:
            self.spend(2)
            self._letters[key] = [a.name for word in (*map(self.loop, key[0]), key[1]) for a in word]
        return self._letters[key]

    def length(self, key: Monomial) -> int:
        sizes = sum(not self.loop(number) for number in key[0])
        return sizes + sum(name not in self._free for name in self.letters(key))

    def longest(self, polynomial: Polynomial) -> int:
        return max(map(self.length, polynomial.terms), default=0)

    def know(self, step: Step | None) -> None:
        """Let a step weight squares, unless it repeats another, or is a constant that says nothing."""
        if step is None:
            return
        reduced = self.reduced(step.polynomial)
        if reduced.terms.keys() <= {UNIT} and reduced.terms.get(UNIT, 0) >= 0:
            return
        for k, other in enumerate(self.known):
            if self.reduced(other.polynomial) == reduced:
                self.known[k] = step if step.relation == ">" != other.relation else other
                return
        self.known.append(step)

    def step(self, fact: Fact) -> Step:
        name = f"#{len(self._facts)}"
        self._facts.append(fact)
        self._values[name] = kernel.Value(fact.polynomial)
        return Step(fact.polynomial, fact.relation, f"{{{name}}}")

    def traced(self, step: Step) -> Step:
        return Step(self.signature.trace(step.polynomial), step.relation, f"tr({step.text})")

    def proof(self, claim: Polynomial, formula: str) -> list[Term]:
        """The terms of a claim that is `formula` plus multiples of the equations."""
        terms = []
        if formula != "0":
            self.spend(20 + len(formula))
            claim = minus(claim, self.signature.value(kernel.parse(formula), self._values).polynomial)
            facts = tuple(self._facts[int(number)] for number in _CITED.findall(formula))
            terms.append(Term(1, facts, _CITED.sub("{}", formula).format))
        self.settle(claim.terms)
        remainder, rest = self.completion.reduce(claim)
        if remainder.terms:
            raise Unfounded
        return terms + rest

    def derived(self, polynomial: Polynomial, relation: str, formula: str) -> Step:
        return self.step(Fact(polynomial, proof=self.proof(polynomial, formula), relation=relation))

    def cite(self, name: str, *formulas: str, **values: Polynomial | str) -> Step:
        """An instance of a fact in the kernel's table, with a formula for each premise."""
        texts = {key: value if isinstance(value, str) else value.shaped_text() for key, value in values.items()}
        premises = map(self.signature.equation, kernel.instance(self.signature, name, texts)[0])
        fact = self.theory.signs.cite(name, values, list(map(self.proof, premises, formulas)))
        if fact is None:
            raise Unfounded
        return self.step(fact)

    def fact(self, step: Step) -> Fact:
        """A step as the rest of the search records it."""
        if cited := _CITED.fullmatch(step.text):
            return self._facts[int(cited[1])]
        return Fact(step.polynomial, proof=self.proof(step.polynomial, step.text), relation=step.relation)
