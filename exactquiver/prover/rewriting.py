"""Rewriting polynomials in matrices by equations, with a record of every step."""

from __future__ import annotations

from bisect import insort
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

from exactquiver.kernel import SCALAR, Polynomial, Shape
from exactquiver.prover.steps import Fact, Term
from exactquiver.prover.words import Alphabet, Key, Number, Sum, quotient

T = TypeVar("T")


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


def without(numbers: tuple[T, ...], some: tuple[T, ...]) -> tuple[T, ...] | None:
    """The quotient of two products of numbers, if there is one."""
    rest = list(numbers)
    for number in some:
        if number not in rest:
            return None
        rest.remove(number)
    return tuple(rest)


def _parts(word: str, leads: Mapping[str, object]) -> list[str]:
    """The leads that occur in a word, found from whichever side has fewer candidates."""
    if len(leads) <= 4 * len(word) ** 2:  # a slice and its look-up cost about as much as 8 searches in a short string
        return [lead for lead in leads if lead in word]
    inside = dict.fromkeys([word[start:end] for end in range(len(word) + 1) for start in range(end)] + [""])
    return [part for part in inside if part in leads]


@dataclass(frozen=True, eq=False)
class Rule:
    """A fact or its transpose, used to replace its largest monomial. `letters` are those of that `lead`."""

    fact: Fact
    transposed: bool
    shape: Shape
    terms: Sum
    lead: Key
    letters: frozenset[int]


class Use(NamedTuple):
    """left·rule·right·numbers. With a `size`, that is a number, and multiplies the word `outside` of so many rows."""

    rule: Rule
    left: str = ""
    right: str = ""
    numbers: tuple[str, ...] = ()
    outside: str = ""
    size: str = "1"


Steps = list[tuple[Number, Use]]


class Rewriter(Budgeted):
    """Rules that make monomials smaller, in the order of an `alphabet`, within a `budget` of work."""

    def __init__(self, alphabet: Alphabet, budget: int) -> None:
        self.alphabet, self.budget = alphabet, budget
        self.order = alphabet.__getitem__
        self.rules: dict[str, list[Rule]] = {}  # by the word of the lead

    def rule(self, fact: Fact, flipped: bool = False, terms: Sum | None = None) -> Rule:
        """The rule of a fact, whose `terms` may be at hand."""
        terms, shape = terms or self.alphabet.encoded(fact.polynomial), fact.polynomial.shape
        if flipped:
            terms, shape = {(s, self.alphabet.flipped(w)): c for (s, w), c in terms.items()}, shape[::-1]
        lead = max(terms, key=self.order)
        return Rule(fact, flipped, shape, terms, lead, frozenset(ord(a) // 2 for a in "".join(lead[0]) + lead[1]))

    def add(self, rule: Rule) -> None:
        self.rules.setdefault(rule.lead[1], []).append(rule)

    def remove(self, rule: Rule) -> None:
        self.rules[rule.lead[1]].remove(rule)
        if not self.rules[rule.lead[1]]:
            del self.rules[rule.lead[1]]

    def expanded(self, use: Use) -> Sum:
        rule, left, right, numbers, outside, _ = use
        self.spend(len(rule.terms) * (2 + (len(left) + len(right) + len(outside)) // 16 + len(numbers) // 4))
        if not (numbers or self.alphabet.vectors):
            return {(s, left + w + right + outside): c for (s, w), c in rule.terms.items()}
        total: Sum = {}
        for (s, w), c in rule.terms.items():
            found, core = self.alphabet.split(left + w + right)
            key = tuple(sorted(s + found + numbers)), core + outside
            total[key] = total.get(key, 0) + c
        return {key: c for key, c in total.items() if c}

    def terms(self, steps: Steps, scale: Number = 1) -> list[Term]:
        return [Term(c * scale, (use.rule.fact,), partial(self._written, use)) for c, use in steps]

    def _written(self, use: Use, reference: str) -> str:
        written = self.alphabet.written
        factors = [*written([use.left]), reference + "'" * use.rule.transposed, *written([use.right])]
        factors += [f"({text})" if "*" in text else text for text in written(use.numbers)]
        return "*".join(factors + (written([use.outside]) or [f"I[{use.size}]"] * (use.size != "1")))

    def uses(self, key: Key, size: str, rules: Mapping[str, list[Rule]]) -> Iterator[Use]:
        """Multiples of rules in which the monomial `key`, of `size` rows, occurs."""
        numbers, core = key
        places = [(core, numbers, "", "1")]
        for k, number in enumerate(numbers):
            if len(number) > 1:
                others = numbers[:k] + numbers[k + 1 :]
                places += [(word, others, core, size) for word in (number, self.alphabet.flipped(number))]
        for word, others, outside, rows in places:
            self.spend(1 + (min(len(rules), 4 * len(word) ** 2) + len(word) + len(others) ** 2) // 32)
            for part in _parts(word, rules):
                self.spend(len(rules[part]) // 8)
                for rule in rules[part]:
                    needed = rule.lead[0]
                    if (needed and needed[0] not in others) or (rest := without(others, needed)) is None:
                        continue
                    if not part and rule.shape == SCALAR:
                        if word is core:
                            yield Use(rule, "", "", rest, core, size)
                        continue
                    for start in self._starts(word, part, rule.shape[0], size):
                        yield Use(rule, word[:start], word[start + len(part) :], rest, outside, rows)

    def _starts(self, word: str, part: str, rows: str, size: str) -> Iterator[int]:
        """Where a part with so many `rows` occurs in a word. An empty word has the given `size`."""
        if part:
            start = -1
            while (start := word.find(part, start + 1)) >= 0:
                yield start
        else:
            letters = self.alphabet.word(word)
            sizes = [a.rows for a in letters] + [letters[-1].columns if word else size]
            yield from (start for start, found in enumerate(sizes) if found == rows)

    def simplifying(self, key: Key, size: str, rules: Mapping[str, list[Rule]]) -> tuple[Use, Sum] | None:
        """A multiple of a rule whose largest monomial is `key`."""
        for use in self.uses(key, size, rules):
            multiple = self.expanded(use)
            # Inside a 1×1 product, which may be read in either direction, a rule need not make things smaller.
            if not self.alphabet.vectors or (multiple and max(multiple, key=self.order) == key):
                return use, multiple
        return None

    def remainder(self, terms: Sum, size: str) -> tuple[Sum, Steps]:
        pending, remainder, order = dict(terms), {}, self.order
        queue, steps = sorted(pending, key=order), Steps()
        while queue:
            key = queue.pop()
            if key not in pending:
                continue
            if not (found := self.simplifying(key, size, self.rules)):
                remainder[key] = pending.pop(key)
                continue
            use, multiple = found
            ratio = quotient(pending[key], multiple[key])
            steps.append((ratio, use))
            for other, coefficient in multiple.items():
                if other not in pending:
                    insort(queue, other, key=order)
                    pending[other] = -ratio * coefficient
                elif value := pending[other] - ratio * coefficient:
                    pending[other] = value
                else:
                    del pending[other]
        return remainder, steps

    def reduce(self, polynomial: Polynomial) -> tuple[Polynomial, list[Term]]:
        """A remainder that no rule applies to, and the terms whose sum is what was taken away."""
        remainder, steps = self.remainder(self.alphabet.encoded(polynomial), polynomial.shape[0])
        return self.alphabet.decoded(polynomial.shape, remainder) if steps else polynomial, self.terms(steps)
