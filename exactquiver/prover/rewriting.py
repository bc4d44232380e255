"""Rewriting polynomials in matrices by equations, with a record of every step."""

from __future__ import annotations

from bisect import insort
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

from exactquiver.kernel import SCALAR, Monomial, Polynomial, Shape, Word, transposed


class Exhausted(Exception):
    """The search has used up its budget."""


class Budgeted:
    """A search that counts its work, so that it ends alike on every machine.

    The constants in calls to `spend` are rough relative costs. A poor one can lose a proof, but can't make a false one.
    """

    budget: int

    def spend(self, work: int) -> None:
        self.budget -= work
        if self.budget < 0:
            raise Exhausted


@dataclass(eq=False)
class Fact:
    """A polynomial that is zero: a hypothesis, a sum of `proof` terms, or f(p) - f(q) by its `arguments`."""

    polynomial: Polynomial
    name: str | None = None
    proof: list[Term] = field(default_factory=list)
    arguments: list[list[Term]] | None = None
    equation: str | None = None

    def needed(self) -> list[Fact]:
        """The facts from which this one follows in one step."""
        return [term.fact for terms in self.arguments or [self.proof] for term in terms]

    def hypotheses(self) -> set[str]:
        """The names of the hypotheses from which it follows."""
        seen, pending = {self}, [self]
        while pending:
            new = set(pending.pop().needed()) - seen
            seen |= new
            pending += new
        return {fact.name for fact in seen if fact.name is not None}


@dataclass(frozen=True)
class Term:
    """coefficient·left·fact·right·outer, from left to right. With an `outer`, what comes before it is a number."""

    coefficient: Fraction
    fact: Fact
    transposed: bool = False
    left: Polynomial | None = None
    right: Polynomial | None = None
    outer: Polynomial | None = None

    def scaled(self, factor: Fraction) -> Term:
        return Term(self.coefficient * factor, self.fact, self.transposed, self.left, self.right, self.outer)

    def expanded(self) -> Polynomial:
        """The product, without the coefficient."""
        result = self.fact.polynomial.transpose() if self.transposed else self.fact.polynomial
        result = result if self.left is None else self.left.times(result)
        for factor in self.right, self.outer:
            result = result if factor is None else result.times(factor)
        return result


def factor(word: Word, numbers: tuple[Word, ...] = (), size: str | None = None) -> Polynomial | None:
    """A word times some numbers, or None for 1. An empty word is the identity of the given size."""
    if not word and not numbers and size is None:
        return None
    shape = (word[0].rows, word[-1].columns) if word else (size or "1",) * 2
    result = Polynomial(SCALAR, {(numbers, ()): Fraction(1)})
    return result.times(Polynomial((shape[0], shape[1]), {((), word): Fraction(1)}))


def without(numbers: tuple[Word, ...], some: tuple[Word, ...]) -> tuple[Word, ...] | None:
    """The quotient of two products of numbers, if there is one."""
    rest = list(numbers)
    for number in some:
        if number not in rest:
            return None
        rest.remove(number)
    return tuple(rest)


def _letters(key: Monomial) -> int:
    return len(key[1]) + sum(map(len, key[0]))


@dataclass(frozen=True, eq=False)
class Rule:
    """A fact or its transpose, used to replace its largest monomial."""

    fact: Fact
    transposed: bool
    shape: Shape
    lead: Monomial

    @cached_property
    def names(self) -> frozenset[str]:
        """The matrices in the lead."""
        return frozenset(letter.name for word in (*self.lead[0], self.lead[1]) for letter in word)


class Rewriter(Budgeted):
    """Rules that make monomials smaller, in the order of the letters' `weights`, within a `budget` of work."""

    def __init__(self, weights: Mapping[str, int], budget: int) -> None:
        self.weights, self.budget = weights, budget
        self.rules: dict[Any, list[Rule]] = {}  # by the first letter of the lead
        self._orders: dict[Monomial, Any] = {}

    def order(self, key: Monomial) -> Any:
        if key not in self._orders:
            numbers, word = key
            letters = [(self.weights.get(a.name, 1), a.name) for part in (*numbers, word) for a in part]
            self.spend(len(letters) // 8)
            self._orders[key] = sum(weight for weight, _ in letters), len(letters), sorted(letters)[::-1], word, numbers
        return self._orders[key]

    def rule(self, fact: Fact, flipped: bool = False) -> Rule:
        polynomial = fact.polynomial.transpose() if flipped else fact.polynomial
        return Rule(fact, flipped, polynomial.shape, max(polynomial.terms, key=self.order))

    def add(self, rule: Rule) -> None:
        self.rules.setdefault(rule.lead[1][:1], []).append(rule)

    def remove(self, rule: Rule) -> None:
        self.rules[rule.lead[1][:1]].remove(rule)

    def uses(self, key: Monomial, shape: Shape, rules: Mapping[Any, list[Rule]] | None = None) -> Iterator[Term]:
        """Multiples of rules in which the monomial `key` occurs."""
        rules = self.rules if rules is None else rules
        numbers, core = key
        self.spend((len(core) + len(numbers) ** 2) // 16)
        places = [(core, numbers, None)] + [
            (word, numbers[:k] + numbers[k + 1 :], core) for k, n in enumerate(numbers) for word in (n, transposed(n))
        ]
        for word, others, outside in places:
            for start in range(len(word) + 1):
                size = word[start].rows if start < len(word) else word[-1].columns if word else shape[0]
                for rule in rules.get(word[start : start + 1], []) + (rules.get((), []) if start < len(word) else []):
                    self.spend(1)
                    needed, part = rule.lead
                    if word[start : start + len(part)] != part or (rest := without(others, needed)) is None:
                        continue
                    if not part and rule.shape == SCALAR:
                        if outside is None and start == 0:
                            yield Term(Fraction(1), rule.fact, outer=factor(core, rest, shape[0]))
                    elif rule.shape[0] == size:
                        left, right = factor(word[:start]), factor(word[start + len(part) :])
                        outer = factor((), rest) if outside is None else factor(outside, rest, shape[0])
                        yield Term(Fraction(1), rule.fact, rule.transposed, left, right, outer)

    def reduce(self, polynomial: Polynomial) -> tuple[Polynomial, list[Term]]:
        """A remainder that no rule applies to, and the terms whose sum is what was taken away."""
        pending, remainder, proof = dict(polynomial.terms), {}, []
        queue = sorted(pending, key=self.order)
        while queue:
            key = queue.pop()
            self.spend(2)
            if key not in pending:
                continue
            for term in self.uses(key, polynomial.shape):
                multiple = term.expanded().terms
                self.spend(len(multiple) * (4 + _letters(key) // 8))
                # Inside a 1×1 product, which may be read in either direction, a rule need not make things smaller.
                if multiple and max(multiple, key=self.order) == key:
                    ratio = pending[key] / multiple[key]
                    proof.append(term.scaled(ratio))
                    for other, coefficient in multiple.items():
                        if other not in pending:
                            insort(queue, other, key=self.order)
                        pending[other] = pending.get(other, 0) - ratio * coefficient
                        if not pending[other]:
                            del pending[other]
                    break
            else:
                remainder[key] = pending.pop(key)
        return Polynomial(polynomial.shape, remainder), proof
