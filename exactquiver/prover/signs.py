"""Instances of the kernel's facts, with premises that rewriting or the plain form of a polynomial proves."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any

from exactquiver import kernel
from exactquiver.kernel import SCALAR, Polynomial, Word, transposed
from exactquiver.prover import pieces
from exactquiver.prover.completion import Completion
from exactquiver.prover.pieces import minus, product
from exactquiver.prover.steps import Fact, Term

Values = dict[str, Any]  # a polynomial for each matrix, and a name for each size
_INSTANCE = 100  # the cost of writing and reading an instance, in the units of the budget


class Signs:
    """What is seen to be semidefinite from the `known` inequalities, term by term and factor by factor."""

    def __init__(self, completion: Completion, hypotheses: list[Fact]) -> None:
        self.completion, self.signature = completion, completion.signature
        self.known = [fact for fact in hypotheses if fact.relation != "="]
        equations = [fact for fact in hypotheses if fact.relation == "="]
        self.inverses = [(*pair, fact) for fact in equations for pair in pieces.inverse_pairs(fact.polynomial)]
        self.found: dict[str, Fact | None] = {}

    def zero(self, p: Polynomial) -> list[Term] | None:
        """A proof that a polynomial is zero, if the rules give one."""
        remainder, proof = self.completion.reduce(p)
        return None if remainder.terms else proof

    def cite(self, name: str, values: Values, proofs: list[list[Term]] | None = None) -> Fact | None:
        """An instance of a fact of the kernel's table, if `proofs` of its premises are given or can be found."""
        texts = {key: value if isinstance(value, str) else value.shaped_text() for key, value in values.items()}
        self.completion.spend(_INSTANCE + sum(map(len, texts.values())))
        premises, conclusion = kernel.instance(self.signature, name, texts)
        if proofs is None:
            proofs = []
            for premise in premises:
                if (proof := self.prove(*self.signature.relation(premise))) is None:
                    return None
                proofs.append(proof)
        relation, gap = self.signature.relation(conclusion)
        return Fact(gap, arguments=proofs, relation=relation, cites=(name, texts))

    def prove(self, relation: str, p: Polynomial) -> list[Term] | None:
        """A proof that a polynomial has this relation to zero."""
        if relation != ">" and (proof := self.zero(p)) is not None:
            return proof
        fact = None if relation == "=" else self.sign(p)
        return [Term(1, (fact,))] if fact and fact.relation in (">", relation) else None

    def sign(self, p: Polynomial) -> Fact | None:
        """The fact that a polynomial is positive or, failing that, non-negative."""
        name = p.shaped_text()
        if name not in self.found and p.terms and pieces.is_square(p):
            self.completion.spend(10 + len(name))
            self.found[name] = None  # so that no argument is circular
            for fact in filter(None, self._attempts(p)):
                self.found[name] = fact
                if fact.relation == ">":
                    break
        return self.found.get(name)

    def _attempts(self, p: Polynomial) -> Iterator[Fact | None]:
        for fact in self.known:
            if fact.polynomial.shape == p.shape:
                yield self._equal_to(p, Term(1, (fact,)), fact.polynomial, fact.relation)
        word = pieces.as_word(p)
        yield from self._of_word(p, word) if word is not None else [self._of_parts(p)]
        remainder, proof = self.completion.reduce(p)
        if proof and (reduced := self.sign(remainder)):
            yield Fact(p, proof=[Term(1, (reduced,)), *proof], relation=reduced.relation)
        inverses = [b for pair in self.inverses for a, b in (pair[:2], pair[1::-1]) if a == p]
        for inverse in inverses:
            if middle := self.sign(inverse):
                term = Term(1, (middle,), f"square({p.text()}, {{}})".format)
                yield self._equal_to(p, term, p.transpose().times(inverse).times(p), ">=")
        if self.found[p.shaped_text()]:
            yield from (self.cite("definite", {"A": p, "B": inverse}) for inverse in inverses)
            if word and p.shape == SCALAR:
                yield self.cite("root_strict", {"a": p, "b": "0"})

    def _equal_to(self, p: Polynomial, term: Term, value: Polynomial, relation: str) -> Fact | None:
        proof = self.zero(minus(p, value))
        return None if proof is None else Fact(p, proof=[term, *proof], relation=relation)

    def _of_parts(self, p: Polynomial) -> Fact | None:
        terms, strict = [], False
        for (numbers, core), c in p.terms.items():
            if c < 0:
                return None
            facts, forms, positive = [], [], True
            for word, power in (Counter(numbers) + Counter([core])).items():
                fact = self.sign(product(word, p.shape[0]))
                if not fact and power % 2:
                    return None
                facts += [fact] * power if fact else []
                forms += ["{}"] * power if fact else [f"square({product(word).text()})"] * (power // 2)
                positive &= fact is not None and fact.relation == ">"
            terms.append(Term(c, tuple(facts), "*".join(forms).format))
            strict |= positive
        return Fact(p, proof=terms, relation=">" if strict else ">=")

    def _of_word(self, p: Polynomial, word: Word) -> Iterator[Fact | None]:
        if not word:
            yield Fact(p, proof=[Term(1, (), p.text)], relation=">")
        for length in range(len(word) // 2, 0, -1):
            side = word[-length:]
            if word[:length] == transposed(side) and (middle := self.sign(product(word[length:-length], side[0].rows))):
                yield Fact(p, proof=[Term(1, (middle,), f"square({product(side).text()}, {{}})".format)], relation=">=")
        if len(word) != 1 or word[0].name not in self.signature.calls or (word[0].transposed and p.shape != SCALAR):
            return
        function, arguments = self.signature.calls[word[0].name]
        if function == "tr":
            inner = pieces.as_word(arguments[0]) or ()
            for turn in pieces.rotations(inner) or [()]:
                if fact := self.sign(product(turn, arguments[0].shape[0])):
                    yield Fact(p, proof=[Term(1, (fact,), "tr({})".format)], relation=fact.relation)
        elif function == "exp":
            yield self.cite("exp_positive", {"a": arguments[0]})
        elif function in ("det", "kron", "hadamard") and all(map(pieces.is_square, arguments)):
            for kind in "nonnegative", "positive":
                yield self.cite(f"{function}_{kind}", dict(zip("AB", arguments, strict=False)))
