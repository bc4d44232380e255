"""From a statement to a certificate that the kernel accepts."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from exactquiver import kernel, limits
from exactquiver.errors import Error, LimitError
from exactquiver.kernel import Polynomial
from exactquiver.prover.completion import Completion, Watcher
from exactquiver.prover.rewriting import Exhausted
from exactquiver.prover.squares import contradiction, prove_by_squares
from exactquiver.prover.steps import Fact, Term, certificate
from exactquiver.prover.theory import Theory

_SHORT = 20  # a short turn is this many times less than the limit, and enough for most statements


class Problem:
    """A statement as it is read in one version: its `hypotheses`, and each goal's relation and polynomial."""

    def __init__(self, statement: dict[str, Any], version: int = kernel.EXTENDED_VERSION) -> None:
        self.statement, self.version = statement, version
        self.signature = kernel.Signature(statement, version)
        given = {name: self.signature.relation(text) for name, text in statement["hypotheses"].items()}
        self.hypotheses = [Fact(gap, name, relation=relation) for name, (relation, gap) in given.items()]
        self.equations = [fact for fact in self.hypotheses if fact.relation == "="]
        self.goals = {name: self.signature.relation(text) for name, text in statement["conclusions"].items()}
        self._calls = dict(self.signature.calls)

    def orders(self) -> list[dict[str, int]]:
        """Weights of the letters. One order of monomials can take far longer than another."""
        return [w for w in (_definitions(self.statement, self.signature), _inverses(self.equations)) if w] + [{}]

    def completion(self, weights: dict[str, int], budget: int, watch: Watcher | None = None) -> Completion:
        """A fresh start from the equations, which forgets the calls that an earlier one made."""
        self.signature.calls, self.signature.work = dict(self._calls), 0
        return Completion(self.signature, self.equations, weights, budget, watch and self._on_stated_letters(watch))

    def _on_stated_letters(self, watch: Watcher) -> Watcher:
        stated = {*self.signature.matrices, *self._calls}
        return lambda fact: watch(fact) if stated.issuperset(fact.polynomial.names()) else None

    def certificate(self, proofs: dict[str, list[Term]]) -> dict[str, Any]:
        """A checked certificate, of the lowest version that can hold these proofs."""
        written = certificate(self.statement, proofs, kernel.VERSION)
        if self.version > kernel.VERSION:
            with suppress(Error):
                kernel.check(written)
                return written
        written["version"] = self.version
        kernel.check(written)
        return written


def find_certificate(statement: dict[str, Any]) -> dict[str, Any] | None:
    """A checked certificate for a statement, or None if the search ends without one. That refutes nothing.

    >>> statement = {"matrices": {"A": ["n", "m"]}, "hypotheses": {"h": "A'*A = I[m]"}}
    >>> find_certificate(statement | {"conclusions": {"goal": "A*A'*A = A"}})["proofs"]
    {'goal': 'A*{h}'}
    """
    with suppress(Exhausted):
        return search(statement)
    return None


def quick_certificate(statement: dict[str, Any]) -> dict[str, Any] | None:
    """A checked certificate, if plain rewriting finds one in about the time of a first look for a counterexample."""
    with suppress(Exhausted, Error):
        problem = Problem(statement, kernel.VERSION)
        if proofs := _prove(problem, problem.completion(problem.orders()[0], limits.SEARCH // (2 * _SHORT)), None):
            return problem.certificate(proofs)
    return None


def search(statement: dict[str, Any], watch: Watcher | None = None) -> dict[str, Any] | None:
    """A checked certificate, or None if there is nothing left to try. Raises `Exhausted` at `limits.SEARCH`.

    `watch` is shown the consequences of the hypotheses, and for a short while those that the proof doesn't need.
    """
    finished, problem, squared = False, None, False
    for problem, weights, budget in _attempts(statement):
        completion = problem.completion(weights, budget, watch)
        theory, proofs = None, None
        with suppress(Exhausted):
            theory = Theory(completion, problem.hypotheses) if problem.version > kernel.VERSION else None
            proofs, finished = _prove(problem, completion, theory), True
        # Longer rewriting seldom helps an inequality, so the first turn is all that it gets.
        if not proofs and theory and any(relation != "=" for relation, _ in problem.goals.values()):
            proofs, squared = prove_by_squares(statement, theory, problem.goals), True
        if proofs or squared:
            break
    if problem and theory and not (proofs or squared) and theory.signs.known:
        with suppress(Exhausted):
            proofs = prove_by_squares(statement, theory, problem.goals)
    if not (problem and proofs):
        if not finished:
            raise Exhausted
        return None
    found = problem.certificate(proofs)
    completion.budget = limits.SEARCH // _SHORT
    with suppress(Exhausted):
        while watch and completion.advance():
            pass
    if watch and theory and theory.signs.known and (absurd := contradiction(theory)):
        watch(absurd)
    return found


def _attempts(statement: dict[str, Any]) -> Iterator[tuple[Problem, dict[str, int], int]]:
    """Each order gets a short turn before a long one, and plain rewriting goes first if version 1 applies."""
    try:
        problem = Problem(statement, kernel.VERSION)
    except LimitError:
        raise
    except Error:
        problem = Problem(statement)
    orders = problem.orders()
    if problem.version == kernel.VERSION:
        yield from ((problem, weights, (1 if weights else 3) * limits.SEARCH // _SHORT) for weights in orders)
        with suppress(Error):  # version 1 allows names and sizes that version 2 doesn't
            problem = Problem(statement)
    for budget in 3 * limits.SEARCH // _SHORT, limits.SEARCH // len(orders):
        yield from ((problem, weights, budget) for weights in orders)


def _prove(problem: Problem, completion: Completion, theory: Theory | None) -> dict[str, list[Term]] | None:
    left = {name: gap for name, (relation, gap) in problem.goals.items() if relation == "="}
    goals = [gap for _, gap in problem.goals.values()]
    proofs: dict[str, list[Term]] = {name: [] for name in left}
    while True:
        for name, goal in left.items():
            left[name], terms = completion.reduce(goal)
            proofs[name] += terms
        for name, (relation, gap) in problem.goals.items():
            if theory and name not in proofs and (proof := theory.signs.prove(relation, gap)) is not None:
                proofs[name] = proof
        if len(proofs) == len(goals) and not any(goal.terms for goal in left.values()):
            return {name: proofs[name] for name in problem.goals}
        if not (theory.advance(goals) if theory else completion.advance()):
            return None


def _names(polynomial: Polynomial) -> list[list[str]]:
    return [[a.name for word in (*numbers, core) for a in word] for numbers, core in polynomial.terms]


def _definitions(statement: dict[str, Any], signature: kernel.Signature) -> dict[str, int]:
    """Weights that make X heavier than its definition, for each hypothesis X = formula, so that X is eliminated."""
    definitions: dict[str, list[list[str]]] = {}
    for text in statement["hypotheses"].values():
        tree = kernel.parse(text, relation=True)
        defined, formula = tree.parts
        if defined.kind == "name" and tree.label == "=":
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
