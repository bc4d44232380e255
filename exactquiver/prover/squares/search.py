"""The search for a proof by sums of squares, once rewriting has done what it can."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from exactquiver import kernel, limits
from exactquiver.kernel import SCALAR, Polynomial
from exactquiver.prover.pieces import scaled
from exactquiver.prover.rewriting import Exhausted
from exactquiver.prover.squares.goals import EFFORTS, Goals
from exactquiver.prover.squares.ledger import Ledger, Step, Unfounded
from exactquiver.prover.squares.lemmas import Lemmas
from exactquiver.prover.steps import Term
from exactquiver.prover.theory import Theory

_FOR_EQUATIONS = 3  # efforts that an equation gets. Few follow from inequalities, and those do so easily
_TURNS = 8  # of the theory, after it is told of new signs. That is enough to cancel a factor or split a logarithm


class SquaresExhausted(Exhausted):
    """The search has used up `limits.SQUARES_SEARCH`, or has passed over an attempt that was too large for it."""


def prove_by_squares(
    statement: dict[str, Any], theory: Theory, goals: Mapping[str, tuple[str, Polynomial]]
) -> dict[str, list[Term]] | None:
    """A proof for each goal's relation to zero, or None if there is nothing left to try."""
    theory.completion.budget = limits.SQUARES_SEARCH
    try:
        ledger = Ledger(theory)
        for fact in theory.signs.known:
            ledger.know(ledger.step(fact))
        search = Goals(ledger)
        polynomials = [gap for _, gap in goals.values()] + [step.polynomial for step in ledger.known] + ledger.equations
        given = list(ledger.known)
        lemmas = Lemmas(search, polynomials)
        lemmas.signs()
        if any(relation == "=" for relation, _ in goals.values()):
            for _ in range(_TURNS):
                theory.advance([gap for _, gap in goals.values()])
            ledger.forget()
        # Most goals need no bounds, and each bound enlarges the search.
        steps = {name: _proved(search, *goal, efforts=1) for name, goal in goals.items()}
        if not all(steps.values()):
            lemmas.bounds(given, list(_terms(statement, ledger)))
        proofs = {}
        for name, goal in goals.items():
            if not (step := steps[name] or _proved(search, *goal, efforts=len(EFFORTS))):
                break
            proofs[name] = [Term(1, (ledger.fact(step),))]
        else:
            return proofs
    except Exhausted:
        raise SquaresExhausted from None
    if ledger.limited:
        raise SquaresExhausted
    return None


def _proved(search: Goals, relation: str, goal: Polynomial, efforts: int) -> Step | None:
    if relation != "=":
        return search.prove(goal, relation, EFFORTS[:efforts])
    ledger, few = search.ledger, EFFORTS[: min(efforts, _FOR_EQUATIONS)]
    with suppress(Unfounded):
        if not ledger.reduced(goal).terms:
            return ledger.derived(goal, "=", "0")
        if (above := search.prove(goal, ">=", few)) and (below := search.prove(scaled(goal, -1), ">=", few)):
            return ledger.cite("antisymmetric", above.text, below.text, A=goal)
        ledger.spend(20 * len(goal.terms) ** 2)
        if step := search.prove(scaled(ledger.signature.trace(goal.transpose().times(goal)), -1), ">=", few):
            return ledger.cite("zero_square", step.text, X=goal)
    return None


def _terms(statement: dict[str, Any], ledger: Ledger) -> Iterator[Polynomial]:
    """The matrices that stand in brackets, such as u − v, which expanding the statement hides."""
    pending = [
        kernel.parse(text, relation=True) for part in ("conclusions", "hypotheses") for text in statement[part].values()
    ]
    for node in pending:
        pending += node.parts
        if node.kind == "brackets":
            ledger.spend(len(node.text()))
            if (value := ledger.signature.value(node, {}).polynomial).shape != SCALAR:
                yield value
