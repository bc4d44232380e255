"""Bounded completion: where the leads of two rules overlap, the two ways to rewrite give a new rule."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from itertools import combinations, count
from typing import Any

from exactquiver.kernel import SCALAR, Polynomial, Signature, collect, signed_sum, transposed
from exactquiver.prover.rewriting import Fact, Rewriter, Rule, Term, factor, without

Watcher = Callable[[Fact], None]


class Completion(Rewriter):
    """The consequences of some hypotheses. `watch` is shown each one that becomes a rule."""

    def __init__(
        self,
        signature: Signature,
        hypotheses: list[Fact],
        weights: Mapping[str, int],
        budget: int,
        watch: Watcher | None,
    ) -> None:
        super().__init__(weights, budget)
        self.signature, self.watch = signature, watch
        self.active: dict[Rule, None] = {}
        self.queue: list[tuple[Any, int, list[Term], tuple[Rule, ...]]] = []
        self.numbers = count()
        calls = signature.calls
        self.open_calls = [(a, b) for a, b in combinations(calls, 2) if calls[a][0] == calls[b][0]]
        for fact in hypotheses:
            self.propose(fact)

    def propose(self, fact: Fact, flipped: bool = False) -> None:
        heapq.heappush(self.queue, (0, next(self.numbers), [Term(Fraction(1), fact, flipped)], ()))

    def advance(self) -> bool:
        """Add the pending hypotheses as rules or, if none is new, one rule from an overlap. False if there is none."""
        added = False
        while self.queue and not (added and self.queue[0][0]):
            _, _, terms, parents = heapq.heappop(self.queue)
            if all(parent in self.active for parent in parents):
                added |= self._learn(terms, restated=not parents)
        if self.watch and not self.queue and not added:
            for rule in self.active:
                self.watch(self._with_reduced_tail(rule))
        return self._equate_calls() or added

    def _with_reduced_tail(self, rule: Rule) -> Fact:
        """A rule after the later ones are applied to all but its lead: p = x and x = 0 give p = 0."""
        whole = Term(Fraction(1), rule.fact, rule.transposed)
        terms = dict(whole.expanded().terms)
        lead = {rule.lead: terms.pop(rule.lead)}
        tail, proof = self.reduce(Polynomial(rule.shape, terms))
        return Fact(Polynomial(rule.shape, lead | tail.terms), proof=[whole, *(t.scaled(Fraction(-1)) for t in proof)])

    def _learn(self, terms: list[Term], restated: bool) -> bool:
        products = [(term.coefficient, term.expanded()) for term in terms]
        total = collect(products[0][1].shape, ((key, k * c) for k, p in products for key, c in p.terms.items()))
        remainder, proof = self.reduce(total)
        if not remainder.terms:
            return False
        if restated and not proof:
            rule = self.rule(terms[0].fact, terms[0].transposed)
        else:
            scale = 1 / remainder.terms[max(remainder.terms, key=self.order)]
            monic = collect(remainder.shape, ((key, scale * c) for key, c in remainder.terms.items()))
            rule = self.rule(Fact(monic, proof=[t.scaled(scale) for t in terms] + [t.scaled(-scale) for t in proof]))
        if self.watch:
            self.watch(rule.fact)
        for old in self._related(rule):
            if any(self.uses(old.lead, old.shape, {rule.lead[1][:1]: [rule]})) and self._simplifies(rule, old):
                del self.active[old]
                self.remove(old)
                self.propose(old.fact, old.transposed)
        self.active[rule] = None
        self.add(rule)
        self.propose(rule.fact, not rule.transposed)
        for other in self._related(rule):
            for first, second in {(rule, other): None, (other, rule): None}:
                for pair in self._overlaps(first, second):
                    self._queue(pair, (first, second))
        return True

    def _related(self, rule: Rule) -> list[Rule]:
        """The active rules whose leads could contain or overlap that of `rule`."""
        self.spend(len(self.active) // 64)
        apart = rule.names.isdisjoint
        return [other for other in self.active if not apart(other.names)] if rule.names else list(self.active)

    def _simplifies(self, rule: Rule, old: Rule) -> bool:
        multiples = (term.expanded().terms for term in self.uses(old.lead, old.shape, {rule.lead[1][:1]: [rule]}))
        return any(terms and max(terms, key=self.order) == old.lead for terms in multiples)

    def _queue(self, pair: tuple[Term, Term], parents: tuple[Rule, Rule]) -> None:
        a, b = (term.expanded() for term in pair)
        self.spend(4 * (len(a.terms) + len(b.terms)))
        common = a.terms.keys() & b.terms.keys()
        if common and a.shape == b.shape:
            key = max(common, key=self.order)
            terms = [pair[0].scaled(1 / a.terms[key]), pair[1].scaled(-1 / b.terms[key])]
            heapq.heappush(self.queue, (1 + self.order(key)[0], next(self.numbers), terms, parents))

    def _overlaps(self, first: Rule, second: Rule) -> Iterator[tuple[Term, Term]]:
        """Multiples of two rules with one lead, in which the end of the first's is the start of the second's."""
        (s, v), (t, w) = first.lead, second.lead
        self.spend(1 + (len(v) * len(w) + len(s) * len(t)) // 64)
        shared = tuple(n for n in dict.fromkeys(s) for _ in range(min(s.count(n), t.count(n))))
        more_s, more_t = without(t, shared) or (), without(s, shared) or ()

        def times(rule: Rule, left: Any = (), right: Any = (), outer: Polynomial | None = None) -> Term:
            return Term(Fraction(1), rule.fact, rule.transposed, factor(left), factor(right), outer)

        for start in range(len(v) if w else 0):
            length = min(len(v) - start, len(w))
            if v[start : start + length] == w[:length] and (start or first is not second):
                yield (
                    times(first, (), w[length:], factor((), more_s)),
                    times(second, v[:start], v[start + length :], factor((), more_t)),
                )
        if shared and second.shape == SCALAR and first is not second:
            yield times(first, outer=factor((), more_s)), times(second, outer=factor(v, more_t, first.shape[0]))
        # The second's lead may lie inside a 1×1 product of the first's, or start with a column that ends one.
        cut = next((k for k, letter in enumerate(w, 1) if letter.columns == "1"), len(w))
        for number in dict.fromkeys(s) if w and not t else ():
            for word in number, transposed(number):
                if cut < len(w) and not v and word[-cut:] == w[:cut]:
                    rest = factor((), without(s, (number,)) or ())
                    yield times(first, outer=factor(w[cut:])), times(second, word[:-cut], (), rest)
                for start in range(len(word) - len(w) + 1):
                    if word[start : start + len(w)] == w:
                        outer = factor(v, without(s, (number,)) or (), first.shape[0])
                        yield times(first), times(second, word[:start], word[start + len(w) :], outer)

    def _equate_calls(self) -> bool:
        """Equate two values of a function, once the rules show that their arguments are equal."""
        for a, b in self.open_calls:
            pairs = zip(self.signature.calls[a][1], self.signature.calls[b][1], strict=True)
            reduced = [self.reduce(signed_sum([(1, p), (-1, q)])) for p, q in pairs]
            if not any(remainder.terms for remainder, _ in reduced):
                self.open_calls.remove((a, b))
                gap = self.signature.equation(f"{a} = {b}")
                self.propose(Fact(gap, arguments=[proof for _, proof in reduced], equation=f"{a} = {b}"))
                return True
        return False
