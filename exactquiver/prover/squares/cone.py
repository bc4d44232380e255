"""One attempt to write a goal as a sum of squares, each weighted by what is known to be non-negative.

A matrix is a sum of terms c·SᵀHS, and a number is a sum of terms c·tr(SᵀHS·K). Here c is a product of non-negative
numbers, and H and K are identities or semidefinite. Both sides are reduced by the equations before they are compared.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from itertools import combinations, combinations_with_replacement
from typing import NamedTuple

from exactquiver.kernel import SCALAR, Monomial, Polynomial, Shape, Word, collect
from exactquiver.prover.pieces import ONE
from exactquiver.prover.squares import gram
from exactquiver.prover.squares.basis import Grading, Numbers, Pool
from exactquiver.prover.squares.ledger import UNIT, Form, Ledger, Step, identity, single, square


class Effort(NamedTuple):
    """How much longer than the goal a term may be, how far the pool grows, and how many numbers may weight a square.

    With no `growth` at all, only constants are squared, which is a linear program.
    """

    slack: int
    growth: int | None
    factors: int


class Weight(NamedTuple):
    """The c, H and K of a term. For a matrix goal, K is the identity of the goal's size."""

    factors: tuple[Step, ...]
    middle: Step
    closing: Step

    @property
    def parts(self) -> tuple[Step, ...]:
        return *self.factors, self.middle, self.closing

    @property
    def shape(self) -> Shape:
        return self.middle.polynomial.shape[0], self.closing.polynomial.shape[0]

    @property
    def strict(self) -> bool:
        return all(part.relation == ">" for part in self.parts)


class Attempt:
    """The search for m·goal as such a sum, where m is a combination of the `multipliers`, which are positive."""

    def __init__(self, ledger: Ledger, goal: Polynomial, effort: Effort, multipliers: list[Step]) -> None:
        self.ledger, self.goal, self.effort, self.multipliers = ledger, goal, effort, multipliers
        self.scalar = goal.shape == SCALAR
        self.targets = [m.polynomial.times(goal) for m in multipliers]
        known = [step.polynomial for step in ledger.known]
        self.grading = Grading(ledger, ledger.equations, [goal, *known, *self.targets])
        seen = self.targets + [ledger.reduced(target) for target in self.targets]
        self.length = max(map(ledger.longest, seen)) + effort.slack
        half = 0 if effort.growth is None else self.length // 2
        self.pool = Pool(ledger, seen, known + ledger.equations, effort.growth or 0, half)
        self.degrees = list(dict.fromkeys(map(self._degree, self.targets)))
        self.measures: dict[Step, tuple[int, int]] = {}
        self.cores: dict[tuple[Step, Step, Word, Word], Form] = {}

    def run(self, relation: str, most: int) -> Step | None:
        """A step that shows the goal to have this relation to zero. It forms at most about `most` terms."""
        blocks = self._blocks(most)
        if blocks is None:
            self.ledger.limited = True
            return None
        first = len(blocks)
        if relation == ">":
            blocks += [(weight, [UNIT]) for weight in self._definite()]
        for weight, basis in blocks:  # first all the traces, since their rules change the normal forms
            for v, w in combinations_with_replacement(dict.fromkeys(word for _, word in basis), 2):
                self.ledger.settle(self._core(weight, v, w))
        columns = {(k, i, j): form for k, block in enumerate(blocks) for i, j, form in self._entries(*block)}
        scales = list(range(len(blocks), len(blocks) + len(self.targets)))
        for k, target in zip(scales, self.targets, strict=True):
            columns[k, 0, 0] = {key: -c for key, c in self.ledger.reduced(target).terms.items()}
        definite = list(range(first, len(blocks)))
        squares = gram.solve(columns, [scales, definite] if relation == ">" else [scales], self.ledger)
        if squares is None and relation == ">":  # a square may still turn out to be definite
            squares = gram.solve(columns, [scales], self.ledger)
        return None if squares is None else self._concluded(squares, blocks, relation)

    def _degree(self, polynomial: Polynomial) -> int:
        return self.grading.degree(next(iter(polynomial.terms), UNIT))

    def _measure(self, parts: tuple[Step, ...]) -> tuple[int, int]:
        """The degree and length of a product."""
        for part in parts:
            if part not in self.measures:
                self.measures[part] = self._degree(part.polynomial), self.ledger.longest(part.polynomial)
        return sum(self.measures[part][0] for part in parts), sum(self.measures[part][1] for part in parts)

    def _frames(self) -> list[tuple[Step, Step]]:
        middles = [*map(identity, self.pool.sizes), *(s for s in self.ledger.known if s.polynomial.shape != SCALAR)]
        if self.scalar:
            return list(combinations_with_replacement(middles[::-1], 2))
        return [(middle, identity(self.goal.shape[0])) for middle in middles]

    def _blocks(self, most: int) -> list[tuple[Weight, list[Monomial]]] | None:
        numbers: dict[int, list[tuple[int, Numbers]]] = defaultdict(list)
        for s in self.pool.numbers:
            numbers[2 * self.grading.degree((s, ()))].append((self.ledger.length((s, ())), s))
        scalars = [step for step in self.ledger.known if step.polynomial.shape == SCALAR]
        products: dict[int, list[tuple[int, tuple[Step, ...]]]] = defaultdict(list)
        for count in range(self.effort.factors + 1):
            self.ledger.spend(math.comb(len(scalars), count))
            for factors in combinations(scalars, count):
                degree, length = self._measure(factors)
                if length <= self.length:
                    products[degree].append((length, factors))
        found: dict[Weight, dict[Monomial, None]] = defaultdict(dict)
        for frame in self._frames():
            degree, length = self._measure(frame)
            for word in self.pool.words.get(Weight((), *frame).shape, []):
                if (room := self.length - length - 2 * self.ledger.length(((), word))) < 0:
                    continue
                self.ledger.spend(1 + len(products) // 8)
                rest = degree + 2 * self.grading.degree(((), word))
                for wanted, d in ((wanted, d) for wanted in self.degrees for d in products):
                    for size, s in numbers.get(wanted - rest - d, []):
                        self.ledger.spend(1 + len(products[d]) // 8)
                        for weight in (Weight(f, *frame) for used, f in products[d] if used + 2 * size <= room):
                            found[weight][s, word] = None
                if sum(map(len, found.values())) > most:
                    return None
        blocks = [(weight, basis) for weight, keys in found.items() for basis in self._split(weight, list(keys))]
        cost = sum(len(b) * (len(b) + 1) // 2 * math.prod(len(p.polynomial.terms) for p in w.parts) for w, b in blocks)
        return blocks if cost <= most else None

    def _split(self, weight: Weight, keys: list[Monomial]) -> list[list[Monomial]]:
        """The monomials in their normal forms, in classes of like parity."""
        classes: dict[int, list[Monomial]] = defaultdict(list)
        normal = {other: None for key in keys for other in self.ledger.normal(key, weight.shape)}
        for key in sorted(normal, key=self.ledger.length, reverse=True):
            classes[self.grading.parity(key)].append(key)
        return list(classes.values())

    def _definite(self) -> Iterator[Weight]:
        """The weights that are positive definite with S = I."""
        scalars = [step for step in self.ledger.known if step.polynomial.shape == SCALAR and step.relation == ">"]
        frames = [frame for frame in self._frames() if len(set(Weight((), *frame).shape)) == 1]
        for count in range(self.effort.factors + 2):
            self.ledger.spend(math.comb(len(scalars) + count, count) * len(frames))
            for factors in combinations_with_replacement(scalars, count):
                for weight in (Weight(factors, *frame) for frame in frames):
                    degree, length = self._measure(weight.parts)
                    if weight.strict and degree in self.degrees and length <= self.length:
                        yield weight

    def _entries(self, weight: Weight, basis: list[Monomial]) -> Iterator[tuple[int, int, Form]]:
        """What each entry of a Gram matrix contributes to the sum, together with its mirror image."""
        scale = reduce(Polynomial.times, (f.polynomial for f in weight.factors), ONE).terms
        for j, (t, w) in enumerate(basis):
            for i, (s, v) in enumerate(basis[: j + 1]):
                form: Form = {}
                cores = [self._core(weight, v, w), *([self._core(weight, w, v)] if i != j else [])]
                for (numbers, word), c in (term for core in cores for term in core.items()):
                    for (more, _), d in scale.items():
                        normal = self.ledger.normal((tuple(sorted(numbers + more + s + t)), word), self.goal.shape)
                        self.ledger.spend(1 + len(normal))
                        for key, e in normal.items():
                            form[key] = form.get(key, 0) + c * d * e
                yield i, j, {key: c for key, c in form.items() if c}

    def _core(self, weight: Weight, v: Word, w: Word) -> Form:
        if self.scalar and w < v:
            v, w = w, v
        key = weight.middle, weight.closing, v, w
        if key not in self.cores:
            left, right = (single(((), word), weight.shape) for word in (v, w))
            whole = reduce(Polynomial.times, [left.transpose(), weight.middle.polynomial, right, key[1].polynomial])
            self.ledger.spend(12 * len(whole.terms))
            self.cores[key] = (self.ledger.signature.trace(whole) if self.scalar else whole).terms
        return self.cores[key]

    def _concluded(
        self, squares: list[gram.Square], blocks: list[tuple[Weight, list[Monomial]]], relation: str
    ) -> Step | None:
        shown, terms, scales = ">=", [], []
        for k, c, vector in squares:
            if k >= len(blocks):
                scales.append((c, self.multipliers[k - len(blocks)]))
                continue
            weight, basis = blocks[k]
            side = collect(weight.shape, ((basis[i], x) for i, x in vector.items()))
            term = self._term(weight, side, strictly=relation == ">" and weight.strict)
            shown = ">" if weight.strict and term.relation == ">" else shown
            terms.append(_written(c, [*weight.factors, term]))
        if relation == ">" and shown != ">":
            return None
        formula = " + ".join(terms) or "0"
        if [m for _, m in scales] == [identity("1")]:
            return self.ledger.derived(self.goal, shown, formula)
        total = collect(SCALAR, ((key, c * d) for c, m in scales for key, d in m.polynomial.terms.items()))
        premises = " + ".join(_written(c, [m]) for c, m in scales), formula
        return self.ledger.cite("divide_strict" if shown == ">" else "divide", *premises, c=total, A=self.goal)

    def _term(self, weight: Weight, side: Polynomial, strictly: bool) -> Step:
        """The term without its numbers c, as a formula whose form shows its sign."""
        middle, closing = weight.middle, weight.closing
        term = middle if side.terms == {UNIT: 1} else square(side, middle)
        if strictly and term.relation != ">":
            term = self._invertible(weight, side) or term
        if not self.scalar or weight.shape[1] == "1":
            return term
        if closing.is_identity or term.is_identity:
            return self.ledger.traced(closing if term.is_identity else term)
        fact = "trace_strict" if term.relation == closing.relation == ">" else "trace_product"
        return self.ledger.cite(fact, term.text, closing.text, A=term.polynomial, B=closing.polynomial)

    def _invertible(self, weight: Weight, side: Polynomial) -> Step | None:
        """That SᵀHS is definite, if a word is a left inverse of S."""
        shape = side.shape[::-1]
        pool = Pool(self.ledger, self.ledger.equations, [], 1, self.length)
        for word in pool.words.get(shape, []):
            found = self.ledger.reduced(single(((), word), shape).times(side)).terms
            if list(found) == [UNIT]:
                left = collect(shape, [(((), word), 1 / found[UNIT])])
                return self.ledger.cite(
                    "injective", weight.middle.text, "0", H=weight.middle.polynomial, S=side, L=left
                )
        return None


def _written(coefficient: Fraction, factors: list[Step]) -> str:
    return "*".join(text for text in (str(coefficient), *(f.text for f in factors)) if text != "1") or "1"
