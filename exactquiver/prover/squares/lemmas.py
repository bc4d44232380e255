"""Inequalities that hold for the terms of a statement, and that no sum of squares would find.

Most are instances of the kernel's table. Their premises are proved by the same search, with little effort.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from exactquiver.kernel import SCALAR, Polynomial, Word, collect, parse, signed_sum, transposed
from exactquiver.prover.pieces import ONE, as_word, first_term, minus, product, rotations, scaled, summands
from exactquiver.prover.squares.goals import Goals
from exactquiver.prover.squares.ledger import Step, Unfounded, identity, square
from exactquiver.prover.steps import Fact, Term


class Point(NamedTuple):
    """A point (x, y) of the graph of exp, with formulas that show y > 0 and exp(x) − y = 0."""

    x: Polynomial
    y: Polynomial
    positive: str
    on_graph: str


class Lemmas:
    """Adds to what the search knows."""

    def __init__(self, goals: Goals, polynomials: list[Polynomial]) -> None:
        self.goals, self.ledger = goals, goals.ledger
        keys = [key for p in polynomials for key in p.terms]
        self.calls: dict[str, tuple[str, list[Polynomial]]] = {}
        for key in keys:  # which grow, by the arguments of functions
            for name in self.ledger.letters(key):
                if name in self.ledger.signature.calls and name not in self.calls:
                    self.calls[name] = self.ledger.signature.calls[name]
                    keys += [inner for argument in self.calls[name][1] for inner in argument.terms]
        self.numbers = list(dict.fromkeys(number for numbers, _ in keys for number in numbers))

    def joined_numbers(self) -> None:
        """Rules for products of numbers, such as (xᵀu)(vᵀy), in which an equation about uvᵀ is hidden."""
        readings = [word for number in self.numbers for word in (number, transposed(number))]
        columns = list(dict.fromkeys(word[k:] for word in readings for k in range(1, len(word))))
        for fact in self.ledger.theory.equations:
            if any(letter.columns == "1" for _, word in fact.polynomial.terms for letter in word[:-1]):
                for x, y in itertools.product(map(product, columns), repeat=2):
                    if (x.shape[0], y.shape[0]) == fact.polynomial.shape:
                        self.ledger.spend(50 * len(fact.polynomial.terms))
                        proof = [Term(1, (fact,), f"({x.text()})'*{{}}*{y.text()}".format)]
                        self.ledger.learn(Fact(x.transpose().times(fact.polynomial).times(y), proof=proof))

    def signs(self) -> None:
        """The signs of sizes, exponentials, inverses, products, determinants and traces."""
        ledger, goals = self.ledger, self.goals
        for number in self.numbers:
            if not ledger.loop(number):
                ledger.know(ledger.cite("size", n=ledger.signature.calls[number[0].name][1][0].shape[0]))
        for pair in goals.inverses:
            for matrix in pair:
                ledger.know(goals.sign(matrix))
        for name, (function, arguments) in reversed(self.calls.items()):
            if function in ("kron", "hadamard", "det") and all(map(goals.sign, arguments)):
                ledger.know(goals.sign(ledger.signature.value(parse(name), {}).polynomial))
        for number in self.numbers:
            fact = ledger.theory.signs.sign(product(number))
            ledger.know(ledger.step(fact) if fact else None)
        # A variable may be positive because of a hypothesis such as x ≥ 1, and cancelling it needs to know.
        bounded = {name for step in ledger.known if len(step.polynomial.terms) > 1 for name in step.polynomial.names()}
        for number in self.numbers:
            if len(number) == 1 and number[0].name in bounded:
                ledger.know(goals.sign(product(number)))

    def bounds(self, given: list[Step], terms: list[Polynomial]) -> None:
        """Cauchy–Schwarz, A ≤ tr(A)·I, the tangents of exp and log, and the bounds of determinants.

        `given` are the hypotheses, and `terms` some matrices of the statement as it was written.
        """
        norms = self._norms(terms)
        ways: list[Callable[[], None]] = [partial(self._squared_hypotheses, given), self._tangents, self._determinants]
        ways += [self._inverse_order, partial(self._other_side, given)]
        ways += [partial(self._cauchy_schwarz, norms), partial(self._trace_bounds, norms)]
        for way in ways:
            with suppress(Unfounded):
                way()

    def _trace_bounds(self, norms: list[tuple[Polynomial, Step | None]]) -> None:
        squares = [step for number in self.numbers for step in self._congruences(self.ledger.loop(number))]
        for matrix, _ in norms:
            if len(matrix.terms) > 1 and "1" not in matrix.shape:
                squares += [square(matrix), square(matrix.transpose())]
        for step in squares:
            if step.polynomial.shape != SCALAR:
                self.ledger.know(self.ledger.cite("trace_bound", step.text, A=step.polynomial))

    def _arguments(self, function: str) -> list[list[Polynomial]]:
        return [arguments for name, arguments in reversed(self.calls.values()) if name == function]

    def _congruences(self, loop: Word) -> Iterator[Step]:
        """The rotations of a word that are SᵀS, or SᵀHS for a semidefinite H."""
        half = len(loop) // 2
        for word in dict.fromkeys(rotations(loop)):
            middle, side = word[half : len(word) - half], word[len(word) - half :]
            whole = product(word)
            if not middle:
                candidates = [square(product(side))]
            else:
                inner = [s for s in self.ledger.known if self.ledger.same(s.polynomial, product(middle))]
                candidates = [square(product(side), s) if side else s for s in inner]
            yield from (step for step in candidates if self.ledger.same(step.polynomial, whole))

    def _squared_hypotheses(self, given: list[Step]) -> None:
        """a² ≥ b², for each hypothesis a ≥ b with a root in it."""
        for step in given:
            if (
                step.polynomial.shape == SCALAR
                and len(step.polynomial.terms) > 1
                and self.goals.rooted(step.polynomial)
            ):
                total = collect(SCALAR, ((key, abs(c)) for key, c in step.polynomial.terms.items()))
                if sign := self.goals.sign(total):
                    relation = ">" if step.relation == sign.relation == ">" else ">="
                    self.ledger.know(Step(step.polynomial.times(total), relation, f"{step.text}*{sign.text}"))

    def _inverse_order(self) -> None:
        """A ≥ B > 0 gives B⁻¹ ≥ A⁻¹."""
        for (A, X), (B, Y) in itertools.permutations(self.goals.inverses, 2):
            if A.shape == B.shape != SCALAR and (small := self.goals.sign(B)) and (gap := self.goals.sign(minus(A, B))):
                first = square(X, gap)
                if gap.relation == ">":
                    first = self.ledger.cite("injective", gap.text, "0", H=gap.polynomial, S=X, L=A)
                formula = f"{first.text} + {square(minus(Y, X), small).text}"
                self.ledger.know(self.ledger.derived(minus(Y, X), first.relation, formula))

    def _other_side(self, given: list[Step]) -> None:
        """k·SᵀS ≤ c·I gives k·SSᵀ ≤ c·I, since both bound the largest singular value."""
        for step in given:
            parts = sorted(summands(step.polynomial), key=lambda part: len(max(part.terms)[1]))
            if len(parts) != 2 or step.polynomial.shape == SCALAR:
                continue
            (c, unit, _), (k, whole, _) = first_term(parts[0]), first_term(scaled(parts[1], -1))
            word = as_word(whole) or ()
            S = product(word[len(word) // 2 :])
            if as_word(unit) or S.transpose().times(S) != whole:
                continue
            if (bound := self.goals.quickly(c, ">")) and (factor := self.goals.quickly(k, ">=")):
                goal = minus(c.times(identity(S.shape[0]).polynomial), k.times(S.times(S.transpose())))
                formula = f"{square(goal).text} + {factor.text}*{square(S.transpose(), step).text}"
                self.ledger.know(self.ledger.cite("divide", bound.text, formula, c=c, A=goal))

    def _tangents(self) -> None:
        """The graph of exp lies above its tangent at each point that the statement mentions, by exp or by log."""
        ledger = self.ledger
        points = [Point(scaled(ONE, 0), ONE, "1", ledger.cite("exp_zero").text)]
        for (a,) in self._arguments("exp"):
            positive = ledger.cite("exp_positive", a=a)
            points.append(Point(a, positive.polynomial, positive.text, "0"))
        for (a,) in self._arguments("log"):
            if sign := self.goals.quickly(a, ">"):
                on_graph = ledger.cite("exp_log", sign.text, a=a).text
                points.append(Point(ledger.signature.call("log", [a]), a, sign.text, on_graph))
        for p, q in itertools.permutations(points, 2):
            gap = minus(p.x, q.x)
            tangent, law = ledger.cite("exp_tangent", a=gap), ledger.cite("exp_sum", a=gap, b=q.x)
            terms = [f"{q.positive}*{tangent.text} + {law.text}"]
            terms += [f"- {p.on_graph}"] * (p.on_graph != "0")
            terms += [f"+ exp({gap.text()})*{q.on_graph}"] * (q.on_graph != "0")
            ledger.know(ledger.derived(minus(minus(p.y, q.y), q.y.times(gap)), ">=", " ".join(terms)))

    def _determinants(self) -> None:
        ledger = self.ledger
        signs = [sign for (A,) in self._arguments("det") if (sign := self.goals.sign(A))]
        for sign in signs:
            if sign.relation == ">" and self._arguments("log"):
                ledger.know(ledger.cite("det_tangent", sign.text, A=sign.polynomial))
        units = [identity(size) for size in dict.fromkeys(sign.polynomial.shape[0] for sign in signs)]
        for large, small in itertools.permutations(signs + units, 2):
            if large.polynomial.shape == small.polynomial.shape:
                gap = minus(large.polynomial, small.polynomial)
                if step := self.goals.quickly(gap, ">="):
                    total = ledger.cite("det_sum", small.text, step.text, A=small.polynomial, B=gap)
                    ledger.know(ledger.cite("det_nonnegative", step.text, A=gap))
                    if large.is_identity or small.is_identity:
                        unit = ledger.cite("det_identity", n=gap.shape[0])
                        side = -1 if large.is_identity else 1
                        polynomial = signed_sum([(1, total.polynomial), (side, unit.polynomial)])
                        total = Step(polynomial, ">=", f"({total.text} {'+' if side > 0 else '-'} {unit.text})")
                    ledger.know(total)

    def _norms(self, terms: list[Polynomial]) -> list[tuple[Polynomial, Step | None]]:
        """The matrices whose squared norms consist of numbers of the statement, each with its root if it has one."""
        ledger, found = self.ledger, []
        loops = [ledger.loop(number) for number in self.numbers]
        halves = [w[len(w) // 2 :] for loop in loops if len(loop) % 2 == 0 for w in rotations(loop)]
        units = [identity(size).polynomial for size in dict.fromkeys(w[0].rows for w in loops if w) if size != "1"]
        seen = set()
        for matrix in [*terms, *map(product, halves), *units]:
            if matrix.shape == SCALAR or not matrix.terms or matrix.text() in seen:
                continue
            seen |= {matrix.text(), matrix.transpose().text()}
            square = self._inner(matrix, matrix)
            if matrix in units or self._mentioned(square):
                roots = (
                    root for root in self.goals.roots if ledger.same(root.polynomial.times(root.polynomial), square)
                )
                found.append((matrix, next(roots, None)))
        return found

    def _inner(self, a: Polynomial, b: Polynomial) -> Polynomial:
        self.ledger.spend(20 * len(a.terms) * len(b.terms))
        return self.ledger.signature.trace(a.transpose().times(b))

    def _mentioned(self, polynomial: Polynomial) -> bool:
        """Whether a scalar is made of the statement's numbers, as it stands or in its normal form."""
        normal = {n for number in self.numbers for s, _ in self.ledger.reduced(product(number)).terms for n in s}
        forms = polynomial, self.ledger.reduced(polynomial)
        return any(normal.union(self.numbers).issuperset(n for s, _ in p.terms for n in s) for p in forms)

    def _cauchy_schwarz(self, norms: list[tuple[Polynomial, Step | None]]) -> None:
        ledger = self.ledger
        for (A, r), (given, s) in itertools.combinations(
            [*norms, *((m, None) for m, _ in norms if m.shape[0] == m.shape[1])], 2
        ):
            for B in given, given.transpose():
                if A.shape != B.shape or A == B or not self._mentioned(inner := self._inner(A, B)):
                    continue
                bound = ledger.cite("cauchy_schwarz", A=A, B=B)
                if not (r and s):
                    ledger.know(bound)
                    continue
                for b in inner, scaled(inner, -1):
                    a = r.polynomial.times(s.polynomial)
                    ledger.know(ledger.cite("root_order", f"{r.text}*{s.text}", bound.text, a=a, b=b))
