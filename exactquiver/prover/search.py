"""From a statement to a certificate that the kernel accepts."""

from __future__ import annotations

import copy
from contextlib import suppress
from typing import Any

from exactquiver import kernel, limits
from exactquiver.kernel import Polynomial
from exactquiver.prover.completion import Completion, Watcher
from exactquiver.prover.rewriting import Exhausted, Fact, Term


def find_certificate(statement: dict[str, Any]) -> dict[str, Any] | None:
    """A checked certificate for a statement, or None if the search ends without one. That refutes nothing.

    >>> statement = {"matrices": {"A": ["n", "m"]}, "hypotheses": {"h": "A'*A = I[m]"}}
    >>> find_certificate(statement | {"conclusions": {"goal": "A*A'*A = A"}})["proofs"]
    {'goal': 'A*{h}'}
    """
    with suppress(Exhausted):
        return search(statement)
    return None


def search(statement: dict[str, Any], watch: Watcher | None = None) -> dict[str, Any] | None:
    """A checked certificate, or None if there is nothing left to try. Raises `Exhausted` at `limits.SEARCH`.

    `watch` is shown the consequences of the hypotheses, and for a short while those that the proof doesn't need.
    """
    signature = kernel.Signature(statement)
    hypotheses = [Fact(signature.equation(text), name) for name, text in statement["hypotheses"].items()]
    goals = {name: signature.equation(text) for name, text in statement["conclusions"].items()}
    # One order of monomials can take far longer than another, so each gets a short turn before a long one.
    orders = [weights for weights in (_definitions(statement, signature), _inverses(hypotheses)) if weights] + [{}]
    short, finished = limits.SEARCH // 20, False
    for budget in short, limits.SEARCH // len(orders):
        for weights in orders:
            completion = Completion(signature, hypotheses, weights, budget, watch)
            try:
                proofs = _prove(completion, goals)
            except Exhausted:
                continue
            if proofs:
                certificate = _Writer(statement).certificate(proofs)
                kernel.check(certificate)
                completion.budget = short
                with suppress(Exhausted):
                    while watch and completion.advance():
                        pass
                return certificate
            finished = True
    if not finished:
        raise Exhausted
    return None


def _prove(completion: Completion, goals: dict[str, Polynomial]) -> dict[str, list[Term]] | None:
    left = dict(goals)
    proofs: dict[str, list[Term]] = {name: [] for name in goals}
    while True:
        for name, goal in left.items():
            left[name], terms = completion.reduce(goal)
            proofs[name] += terms
        if not any(goal.terms for goal in left.values()):
            return proofs
        if not completion.advance():
            return None


def _names(polynomial: Polynomial) -> list[list[str]]:
    return [[a.name for word in (*numbers, core) for a in word] for numbers, core in polynomial.terms]


def _definitions(statement: dict[str, Any], signature: kernel.Signature) -> dict[str, int]:
    """Weights that make X heavier than its definition, for each hypothesis X = formula, so that X is eliminated."""
    definitions: dict[str, list[list[str]]] = {}
    for text in statement["hypotheses"].values():
        defined, formula = kernel.parse(text, relation=True).parts
        if defined.kind == "name":
            definitions.setdefault(defined.label, _names(signature.value(formula, {}).polynomial))
    weights: dict[str, int] = {}
    pending = [(name, False) for name in reversed(definitions)]
    while pending:
        name, ready = pending.pop()
        if ready:
            weights[name] = 1 + max((sum(weights.get(a, 1) for a in names) for names in definitions[name]), default=0)
        elif name in definitions and name not in weights:
            weights[name] = 1  # while it is being worked out, should a definition be circular
            pending += [(name, True), *reversed([(a, False) for names in definitions[name] for a in names])]
    return weights


def _inverses(hypotheses: list[Fact]) -> dict[str, int]:
    """Weights that make X heavy for each hypothesis like A·X + B·X = I, so that inverses are rewritten away."""
    weights = {}
    for fact in hypotheses:
        words = [core for _, core in fact.polynomial.terms if core]
        if 1 < len(words) < len(fact.polynomial.terms) and len({word[-1] for word in words}) == 1:
            weights[words[0][-1].name] = 4
    return weights


class _Writer:
    """Writes down the proofs, after just the lemmas that they need."""

    def __init__(self, statement: dict[str, Any]) -> None:
        self.statement = copy.deepcopy(statement)
        self.names: dict[Fact, str] = {}
        self.lemmas: list[dict[str, Any]] = []

    def certificate(self, proofs: dict[str, list[Term]]) -> dict[str, Any]:
        pending = [term.fact for terms in proofs.values() for term in terms][::-1]
        while pending:
            fact = pending[-1]
            needed = [other for other in fact.needed() if other not in self.names]
            if needed and fact not in self.names:
                pending += needed[::-1]
            elif pending.pop() not in self.names:
                self.names[fact] = fact.name if fact.name is not None else self.lemma(fact)
        written = {name: self.proof(terms) for name, terms in proofs.items()}
        header = {"format": kernel.FORMAT, "version": kernel.VERSION}
        return header | {"statement": self.statement, "lemmas": self.lemmas, "proofs": written}

    def lemma(self, fact: Fact) -> str:
        name = f"step{len(self.lemmas) + 1}"
        while name in self.statement["hypotheses"]:
            name += "_"
        proof = self.proof(fact.proof) if fact.arguments is None else list(map(self.proof, fact.arguments))
        self.lemmas.append({"name": name, "equation": fact.equation or f"{fact.polynomial.text()} = 0", "proof": proof})
        return name

    def proof(self, terms: list[Term]) -> str:
        return " ".join(map(self.term, terms)).removeprefix("+ ") or "0"

    def term(self, term: Term) -> str:
        left, right, outer = ("" if p is None else p.text() for p in (term.left, term.right, term.outer))
        size = abs(term.coefficient)
        factors = [str(size), left, f"{{{self.names[term.fact]}}}" + "'" * term.transposed, right, outer]
        return ("- " if term.coefficient < 0 else "+ ") + "*".join(f for f in factors if f not in ("", "1"))
