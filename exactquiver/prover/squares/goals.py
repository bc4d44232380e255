"""Ways to turn a goal into one that is a sum of squares: clear a denominator, square both sides, or multiply."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from exactquiver.kernel import SCALAR, Monomial, Polynomial, collect, signed_sum
from exactquiver.prover.pieces import ONE, as_word, is_square, minus
from exactquiver.prover.squares.cone import Attempt, Effort
from exactquiver.prover.squares.ledger import Ledger, Step, Unfounded, identity, single

# These are empirical: the efforts in the order in which they are tried, each with the most terms that it may form.
QUICK = Effort(0, 0, 2), 400
EFFORTS = [
    (Effort(0, 0, 3), 1500),
    (Effort(2, None, 2), 3000),
    (Effort(0, 1, 3), 3000),
    (Effort(2, 1, 2), 4000),
    (Effort(4, 1, 2), 6000),
    (Effort(2, 2, 3), 8000),
    (Effort(4, 2, 1), 8000),
    (Effort(6, 2, 1), 10000),
]
SQUARINGS = 3
"""How often both sides may be squared. Each time doubles the degree."""


class Variant(NamedTuple):
    """A goal, and how a step that proves it leads to one for the original goal."""

    goal: Polynomial
    back: Callable[[Step], Step]


class Goals:
    """The search for the sign of a polynomial."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        # Of x and y with x·y = 1, the inverse is the one that is declared later.
        places = {name: place for place, name in enumerate(ledger.signature.matrices)}
        self.inverses = [
            (other, letter)
            for left, right, *_ in ledger.theory.signs.inverses
            for letter, other in ((left, right), (right, left))
            if len(word := as_word(letter) or ()) == 1
            and all(places.get(name, -1) < places.get(word[0].name, -1) for name in other.names())
        ]
        self.inverses = list({letter.text(): (other, letter) for other, letter in self.inverses}.values())
        squared = {key[0][0] for p in ledger.equations for key in p.terms if _is_square(key) and len(p.terms) > 1}
        self.roots = [s for s in ledger.known if any(s.polynomial == single(((n,), ())) for n in squared)]

    def rooted(self, polynomial: Polynomial) -> bool:
        return any(((n,), ()) in root.polynomial.terms for root in self.roots for s, _ in polynomial.terms for n in s)

    def quickly(self, goal: Polynomial, relation: str) -> Step | None:
        """A proof that takes little effort, as for a premise."""
        ledger, signs, limited = self.ledger, self.ledger.theory.signs, self.ledger.limited
        if (fact := signs.sign(goal)) and fact.relation in (">", relation):
            return ledger.step(fact)
        step = None
        if is_square(goal) and ledger.same(goal, goal.transpose()):
            with suppress(Unfounded):
                if step := Attempt(ledger, goal, QUICK[0], [identity("1")]).run(relation, QUICK[1]):
                    signs.known.append(ledger.fact(step))
                    signs.found.clear()
        ledger.limited = limited
        return step

    def sign(self, polynomial: Polynomial) -> Step | None:
        step = self.quickly(polynomial, ">=")
        return step and (self.quickly(polynomial, ">") or step)

    def prove(self, goal: Polynomial, relation: str, efforts: list[tuple[Effort, int]]) -> Step | None:
        if not is_square(goal) or not self.ledger.same(goal, goal.transpose()):
            return None
        variants: list[Variant] = []
        with suppress(Unfounded):
            variants += self._variants(Variant(goal, lambda step: step), SQUARINGS)
        for effort, most in efforts:
            for multipliers in self._multipliers(goal, effort):
                for variant in variants:
                    with suppress(Unfounded):
                        if step := Attempt(self.ledger, variant.goal, effort, multipliers).run(relation, most):
                            return variant.back(step)
        return None

    def _multipliers(self, goal: Polynomial, effort: Effort) -> Iterator[list[Step]]:
        yield [identity("1")]
        if effort.slack <= 2 and effort.growth != 2:
            positive = [s for s in self.ledger.known if s.relation == ">" and s.polynomial.shape == SCALAR]
            if positive:
                yield positive
            # A non-negative polynomial needn't be a sum of squares, as Motzkin's shows, but such a multiple often is.
            numbers = dict.fromkeys(n for s, _ in goal.terms for n in s)
            if (
                effort.growth
                and not effort.slack
                and goal.shape == SCALAR
                and all(self.ledger.length(((n,), ())) == 1 for n in numbers)
            ):
                squares = [single(((n, n), ())) for n in numbers]
                text = " + ".join(["1", *(f"square({single(((n,), ())).text()})" for n in numbers)])
                yield [Step(signed_sum([(1, p) for p in (ONE, *squares)]), ">", f"({text})")]

    def _variants(self, variant: Variant, squarings: int) -> Iterator[Variant]:
        yield variant
        if (cleared := self._cleared(variant)) is not variant:
            yield cleared
        if squarings and cleared.goal.shape == SCALAR and self.rooted(cleared.goal):
            for squared in self._squared(cleared):
                yield from self._variants(squared, squarings - 1)
                break

    def _cleared(self, variant: Variant) -> Variant:
        """The goal times its scalar denominators, or their even powers where the sign is unknown."""
        for denominator, inverse in reversed(self.inverses):
            if denominator.shape == SCALAR:
                variant = self._without(variant, denominator, inverse)
        return variant

    def _without(self, variant: Variant, denominator: Polynomial, inverse: Polynomial) -> Variant:
        ledger, goal, ((letter,), _) = self.ledger, variant.goal, next(iter(inverse.terms))
        power = max((numbers.count(letter) for numbers, _ in goal.terms), default=0)
        if not power:
            return variant
        factor = self.quickly(denominator, ">")
        if factor is None:
            power += power % 2
            A, B = denominator.times(denominator), inverse.times(inverse)
            factor = ledger.cite("definite", f"square({denominator.text()})", "0", A=A, B=B)
            positive = "*".join([factor.text] * (power // 2))
        else:
            positive = "*".join([factor.text] * power)
        powers = [ONE]
        for _ in range(power):
            ledger.spend(8 * len(powers[-1].terms) * len(denominator.terms) * len(goal.terms))
            powers.append(powers[-1].times(denominator))
        parts = []
        for (numbers, word), c in goal.terms.items():
            rest = Polynomial(goal.shape, {(tuple(n for n in numbers if n != letter), word): c})
            parts.append((1, powers[power - numbers.count(letter)].times(rest)))
        cleared = signed_sum(parts)
        if not ledger.same(cleared, powers[-1].times(goal)):
            return variant

        def back(step: Step) -> Step:
            fact = "divide_strict" if step.relation == ">" else "divide"
            return variant.back(ledger.cite(fact, positive, step.text, c=powers[-1], A=goal))

        return Variant(cleared, back)

    def _squared(self, variant: Variant) -> Iterator[Variant]:
        """a² − b² for the goal a − b, where a ≥ 0."""
        ledger, goal = self.ledger, variant.goal
        roots = {key for key in goal.terms if self.rooted(single(key))}
        gains = {key for key, c in goal.terms.items() if c > 0}
        # The roots with a positive term go on one side and the rest on the other, so that squaring removes some.
        gaining = {n for numbers, _ in roots & gains for n in numbers if self.rooted(single(((n,), ())))}
        first = {key for key in roots if gaining.intersection(key[0])} or goal.terms.keys() - roots
        for keys in dict.fromkeys(map(frozenset, [first, gains])):
            a = collect(SCALAR, ((key, c) for key, c in goal.terms.items() if key in keys))
            b = minus(a, goal)
            ledger.spend(8 * len(goal.terms) ** 2)
            if a.terms and b.terms and (sign := self.quickly(a, ">=")):
                squared = ledger.reduced(minus(a.times(a), b.times(b)))

                def back(step: Step, sign: Step = sign, b: Polynomial = b) -> Step:
                    fact = "root_strict" if step.relation == ">" else "root_order"
                    return variant.back(ledger.cite(fact, sign.text, step.text, a=sign.polynomial, b=b))

                yield Variant(squared, back)


def _is_square(key: Monomial) -> bool:
    return not key[1] and len(key[0]) == 2 and key[0][0] == key[0][1] and len(key[0][0]) == 1
