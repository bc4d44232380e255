"""`prove`: a user's own matrix identity, proved for every size or refuted."""

from __future__ import annotations

from typing import Any

import sympy as sp

from exactquiver import limits
from exactquiver.errors import Error, LimitError, Undecided
from exactquiver.prover.counterexamples import LARGEST_SIZE, LARGEST_SIZE_SYMBOL, Counterexamples, Found
from exactquiver.prover.equations import Equation, Reader, is_pair
from exactquiver.prover.rewriting import Exhausted
from exactquiver.prover.search import search
from exactquiver.prover.translation import Translation
from exactquiver.prover.vacuity import Vacuity, singular
from exactquiver.verdict import Verdict

_INVERTIBLE = "To say that A is invertible, give A*X = I and X*A = I for a new symbol X"


def prove(goal: Any, given: Any = ()) -> Verdict:
    """Decide whether `goal` holds for all real matrices, of every size, that satisfy the hypotheses `given`.

    An equation is a `sympy.Eq`, a pair (left, right) or an expression that is to be zero, in matrix symbols and
    scalars. `goal` is one equation or a list of them, and `given` is a list. The inverses in them are assumed to
    exist, and are listed in the verdict's `conditions`. A proof has a `certificate`, and a refutation a `witness`.
    A goal whose sides SymPy has already made the same, and hypotheses that are found to contradict each other, give
    "undecided".

    >>> import exactquiver as eq, sympy as sp
    >>> n, m = sp.symbols("n m", integer=True, positive=True)
    >>> Q = sp.MatrixSymbol("Q", n, m)
    >>> isometry = sp.Eq(Q.T * Q, sp.Identity(m))
    >>> eq.prove(sp.Eq(Q * Q.T * Q, Q), given=[isometry]).status
    'proved'
    >>> eq.prove(sp.Eq(Q * Q.T, sp.Identity(n)), given=[isometry]).status
    'refuted'
    """
    if is_pair(given):
        raise Error("given=(a, b) could mean a = b, or a = 0 and b = 0. Write given=[(a, b)] or given=[a, b].")
    reader = Reader()
    hypotheses = reader.equations(() if given is None else given, "a hypothesis")
    # SymPy drops a part of `a & b` that it has reduced to True, and what is left may be a lone equation.
    joined = reader.joined or isinstance(given, sp.Eq)
    goals = reader.equations(goal, "the goal")
    if not goals:
        raise Error("the list of goals is empty. Give at least one equation.")
    translation = Translation(goals, hypotheses)
    try:
        _require_unsettled(goals)
        verdict = _decide(translation, Counterexamples(goals, hypotheses))
        if verdict.status == "refuted":
            _require_whole(hypotheses, joined)
    except Undecided as error:
        return Verdict("undecided", "all widths", str(error))
    return verdict


def _require_unsettled(goals: list[Equation]) -> None:
    for number, goal in enumerate(goals, 1):
        if goal.is_settled:
            raise Undecided(
                f"SymPy had already made the two sides of {f'goal {number}' if len(goals) > 1 else 'the goal'} the "
                "same, and its rewriting proves nothing. Write a pair (left, right) with parts that it leaves alone, "
                "such as Transpose(A*B), MatMul(A, Inverse(A)) and MatPow(A, 2)"
            )


def _require_whole(hypotheses: list[Equation], joined: bool) -> None:
    """A hypothesis that was lost may have been A·A⁻¹ = I, which a counterexample need not satisfy."""
    if any(hypothesis.is_settled for hypothesis in hypotheses):
        raise Undecided(
            f"SymPy reduced a hypothesis to True before it got here, and without it the goal is false. {_INVERTIBLE}"
        )
    if joined:
        raise Undecided(
            "the goal is false under the hypotheses that got here, but if they were joined by &, SymPy may have "
            "dropped one. Give them as a list, as in given=[first, second] or given=[only]"
        )


def _decide(translation: Translation, examples: Counterexamples) -> Verdict:
    """A proof or a refutation. Raises `Undecided` with the reason if there is neither."""
    if found := examples.find(limits.COUNTEREXAMPLE_SEARCH // 40):  # most false goals fail at once
        return _refuted(found, examples)
    certificate = None
    try:
        certificate = search(translation.statement, None if examples.satisfiable else Vacuity(translation).inspect)
        obstacle = (
            "rewriting by the hypotheses ended without a proof (it uses no order, size or assumption on a symbol)"
        )
    except Exhausted:
        obstacle = "no certificate was found within limits.SEARCH"
    except LimitError as error:
        obstacle = f"the search for a certificate stopped ({error})"
    if not certificate:
        found = examples.find(limits.COUNTEREXAMPLE_SEARCH)
    elif translation.inverted:  # a shorter search, only to see that the inverses can exist
        found = examples.find(limits.COUNTEREXAMPLE_SEARCH // 8, until_satisfiable=True)
    if found:
        return _refuted(found, examples)
    if bases := examples.never_invertible():
        raise Undecided(
            f"the question may always divide by zero: {singular(bases[0])} at all the values that were tried"
        )
    if certificate:
        return _proved(translation, certificate, examples.satisfiable)
    if not examples.sized:
        raise Undecided(
            f"{obstacle}, and no counterexample was sought: that needs sizes from 1 to {LARGEST_SIZE}, with size "
            f"symbols from 1 to {LARGEST_SIZE_SYMBOL}"
        )
    sought = "counterexample" if examples.satisfiable else "example of the hypotheses and the symbols' assumptions"
    raise Undecided(f"{obstacle}, and no rational {sought} was found within limits.COUNTEREXAMPLE_SEARCH")


def _refuted(found: Found, examples: Counterexamples) -> Verdict:
    reason, witness = "the two sides differ at these exact values", found.witness
    if found.singular:
        reason += (
            f". Here {singular(found.singular[0])}, which this goal and these hypotheses allow: SymPy cancels "
            f"A**-1*A and x/x as they are typed. {_INVERTIBLE}"
        )
        witness = witness | {"given": [sp.Eq(*hypothesis, evaluate=False) for hypothesis in examples.given]}
    return Verdict("refuted", "all widths", reason, witness=witness)


def _proved(translation: Translation, certificate: dict[str, Any], satisfiable: bool) -> Verdict:
    reason = "the kernel checked a certificate"
    if any(base.is_Matrix for base in translation.inverted):
        reason += ", in which the inverses are assumed to exist"
    if translation.statement["hypotheses"] and not satisfiable:
        reason += ". A short search met neither an example of what it assumes nor a contradiction"
    conditions = tuple(sp.Determinant(base) if base.is_Matrix else base for base in translation.inverted)
    return Verdict("proved", "all widths", reason, conditions, certificate=certificate, legend=translation.legend)
