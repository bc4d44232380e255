"""The search for a proof by sums of squares, once rewriting has done what it can."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from exactquiver import kernel, limits
from exactquiver.kernel import SCALAR, Polynomial
from exactquiver.prover.pieces import ONE, scaled
from exactquiver.prover.rewriting import Exhausted
from exactquiver.prover.squares.goals import EFFORTS, Goals
from exactquiver.prover.squares.ledger import Ledger, Step, Unfounded
from exactquiver.prover.squares.lemmas import Lemmas
from exactquiver.prover.steps import Fact, Term
from exactquiver.prover.theory import Theory

_FOR_EQUATIONS = 4  # efforts that an equation gets. Few follow from inequalities, and those do so easily
_SHORT = 10  # a search for a contradiction gets this many times less than the limit


class SquaresExhausted(Exhausted):
    """The search has used up `limits.SQUARES_SEARCH`, or has passed over an attempt that was too large for it."""


def prove_by_squares(
    statement: dict[str, Any], theory: Theory, goals: Mapping[str, tuple[str, Polynomial]]
) -> dict[str, list[Term]] | None:
    """A proof for each goal's relation to zero, or None if there is nothing left to try."""
    gaps = [gap for _, gap in goals.values()]
    try:
        search = _started(theory, limits.SQUARES_SEARCH)
        ledger, given = search.ledger, list(search.ledger.known)
        lemmas = Lemmas(search, gaps + [step.polynomial for step in given] + ledger.equations)
        with suppress(Unfounded):
            lemmas.joined_numbers()
            lemmas.signs()
        if any(relation == "=" for relation, _ in goals.values()):
            ledger.advance(gaps)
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


def contradiction(theory: Theory) -> Fact | None:
    """The equation 1 = 0, if a short search shows that the inequalities can't all hold.

    Its proof only records the hypotheses that are to blame, and is not one for the kernel.
    """
    with suppress(Exhausted, Unfounded):
        search = _started(theory, limits.SQUARES_SEARCH // _SHORT)
        known = list(search.ledger.known)
        Lemmas(search, [step.polynomial for step in known] + search.ledger.equations).signs()
        for step in known:
            if found := search.prove(scaled(step.polynomial, -1), ">=" if step.relation == ">" else ">", EFFORTS[:1]):
                return Fact(ONE, proof=[Term(1, (search.ledger.fact(step), search.ledger.fact(found)))])
    return None


def _started(theory: Theory, budget: int) -> Goals:
    theory.completion.budget = budget
    ledger = Ledger(theory)
    for fact in theory.hypotheses:
        if fact.relation != "=":
            ledger.know(ledger.step(fact))
    return Goals(ledger)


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
