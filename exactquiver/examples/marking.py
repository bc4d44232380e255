"""The first mistake in a decomposition, in the order of Algorithm 1.

Each step is judged by the answer's own earlier steps, never against a model answer, so every valid choice passes.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from exactquiver.arithmetic import FLOAT64, Equation, Matrix, coarsest, faithful
from exactquiver.check import decide, or_undecided
from exactquiver.errors import Error, Undecided
from exactquiver.examples.answers import read_answer
from exactquiver.quivers import Dims, Representation, Vertex, restriction
from exactquiver.verdict import Verdict

Answer = Mapping[Vertex, Matrix]

_ROUNDING = 1e-9  # well above the error of floats in a unit vector; it only picks the row that a hint names
_MOST_READINGS = 256  # a chain has one for each zero row, but several edges into one vertex multiply them
_INDEPENDENT = 1e-4  # if less of a column is left after projection, floats give its direction too roughly
_PADDING = "That column is padding, for a neuron that isn't kept, so it must be zero. Its weights belong in U"


class Mistake(NamedTuple):
    reason: str
    witness: dict[str, Any]


class Step(NamedTuple):
    """Two matrices that are equal, unless the answer has the `mistake`. Rounding is relative to `sizes`."""

    left: Matrix
    right: Matrix
    mistake: Mistake
    sizes: Sequence[Matrix] = ()


@or_undecided
def mark(W: Representation, Q: Any, R: Any, U: Any) -> Verdict:
    reads = [read_answer("Q", Q, W.quiver.hidden), read_answer("R", R, W.quiver.targets)]
    reads.append({} if U is None else read_answer("U", U, W.quiver.targets))
    given = [read for part in reads for read in part.values()]
    matrices = [*W.blocks.values(), *(read.matrix for read in given)]
    system, tolerance = faithful(coarsest(read.wanted for read in given), None, matrices)
    parts = [{i: system.convert(read.matrix) for i, read in part.items()} for part in reads]
    W = W.converted(system)
    # Zero rows at the foot of R may stand for neurons that are kept or dropped, and an answer is right if either is.
    readings, mistakes = [W.reduced_dims], []
    for kept in readings:
        verdict = _marked(W, parts, kept, tolerance)
        if verdict.status != "refuted" or verdict.witness is None:
            return verdict
        vertex = verdict.witness["vertex"]
        mistakes.append((W.quiver.targets.index(vertex), verdict))
        for j in W.quiver.incoming(vertex):
            if j in parts[0] and _may_drop(parts[1][j], kept[j]) and (fewer := kept | {j: kept[j] - 1}) not in readings:
                readings.append(fewer)
        if len(readings) > _MOST_READINGS:
            raise Undecided("R has too many zero rows to tell which neurons it keeps. Leave out the others' rows")
    return max(mistakes, key=lambda mistake: mistake[0])[1]


def _may_drop(R: Matrix, kept: int) -> bool:
    """Whether the last of the neurons that are kept has a row of R that is zero, or none."""
    rest = R[kept - 1 :, :]
    return kept > 0 and rest.equals(R.arithmetic.zeros(*rest.shape))


def _marked(W: Representation, parts: Sequence[Answer], kept: Dims, tolerance: Any) -> Verdict:
    system = W.system
    right = "Q is orthogonal, R is triangular, and W = Q·R + U" + " for a U that no input reaches" * (not parts[2])
    verdicts = []
    for step in _steps(W, kept, *parts):
        if isinstance(step, Step):
            terms = partial(_largest, step.sizes or [system.ones(1, 1)])
            verdicts.append(
                decide([Equation("the answer", step.left, step.right, terms=terms)], system, tolerance, right)
            )
            if verdicts[-1].status != "refuted":
                continue
        reason, witness = step.mistake if isinstance(step, Step) else step
        advice = ' If the cause is a decimal that was cut short, type a fraction as "1/3".' * system.rounds
        return Verdict("refuted", "instance", reason + advice, witness=witness)
    verdict = Verdict.all(verdicts)
    return Verdict("supported", "instance", f"{right}, up to rounding") if verdict.status == "supported" else verdict


def _largest(matrices: Sequence[Any]) -> Any:
    return max(matrix.column_scales().max(initial=0) for matrix in matrices)


def _steps(W: Representation, most: Dims, Q: Answer, R: Answer, U: Answer) -> Iterator[Step | Mistake]:
    """Each check assumes those before it. A vertex keeps `most` neurons, or fewer if R has fewer rows."""
    n, m = W.dims, W.reduced_dims
    alpha: dict[Vertex, Matrix] = {}
    for i in W.quiver.targets:
        V = restriction(W, i, alpha)
        padded = restriction(W, i, {j: a.padded(n[j], n[j]) for j, a in alpha.items()})
        if i in Q and Q[i].shape != (n[i], n[i]):
            yield _shape("Q", i, Q[i], (n[i], n[i]), "Q is square: an orthonormal basis of the whole layer")
        if i in Q:
            yield from _columns(i, Q[i], V)

        # R may come with the zero rows of a complete QR factorisation, or padded to the widths of W.
        V = padded if R[i].shape[1] == padded.shape[1] else V
        mine = R[i].T if R[i].shape[::-1] == (m[i], 1) == (m[i], V.shape[1]) else R[i]
        rows, columns = mine.shape
        why = "R has a row for each neuron that is kept, and a column for each column of V"
        misshapen = _shape("R", i, mine, (m[i], restriction(W, i, alpha).shape[1]), why)
        if columns != V.shape[1] or rows > n[i] or (i not in Q and rows < n[i]):
            yield misshapen
        T = Q[i].T @ V if i in Q else V
        yield from _vanishing(T[rows:, :], V, misshapen)
        rule = "It is column {row} of your Q dotted with column {column} of V" if i in Q else "The last layer of R is V"
        rules = [f"{rule}, where V is {_meaning_of_V(W, i)}"] * columns
        if V is padded:
            kept = [c < (alpha[j].shape[1] if j in alpha else n[j]) for j in W.quiver.incoming(i) for c in range(n[j])]
            rules = [rule if is_kept else _PADDING for rule, is_kept in zip(rules, kept, strict=True)]
        yield from _entries("R", i, mine, T[:rows, :], rules, V)

        if U and U[i].shape != padded.shape:
            yield _shape("U", i, U[i], padded.shape, "U has the shape of W")
        if U:
            reached = restriction(W, i, {j: a @ a.T for j, a in alpha.items()})
            rule = "U is the part of W that no input reaches: W - Q·R, where Q acts on both sides of the padded R"
            yield from _entries("U", i, U[i], W.joined(i) - reached, [rule] * U[i].shape[1], W.joined(i))
        if i in Q:
            if most[i] < min(rows, m[i]):
                yield from _vanishing(T[most[i] :, :], V, misshapen)
            alpha[i] = Q[i][:, : min(rows, most[i])]


def _meaning_of_V(W: Representation, vertex: Vertex) -> str:
    before = " and ".join(repr(j) for j in W.quiver.incoming(vertex) if j in W.quiver.hidden)
    if not before:
        return "this layer of W"
    bias = ", with the bias column left as it is" * bool(set(W.quiver.bias) & set(W.quiver.incoming(vertex)))
    return f"this layer of W times the kept columns of your Q at vertex {before}{bias}"


def _shape(name: str, vertex: Vertex, given: Matrix, shape: tuple[int, int], why: str) -> Mistake:
    reason = f"{name} at vertex {vertex!r} is {given.shape[0]}×{given.shape[1]}, not {shape[0]}×{shape[1]}. {why}."
    return Mistake(reason, {"matrix": name, "vertex": vertex, "shape": given.shape})


def _entries(
    name: str, vertex: Vertex, given: Matrix, right: Matrix, rules: Sequence[str], source: Matrix
) -> Iterator[Step]:
    """Each entry, with the rule for its column as the hint. R comes from the `source`'s columns, U from its rows."""
    for r, c in np.ndindex(given.shape):
        place = {"row": r + 1, "column": c + 1}
        why = rules[c].replace("{row}", str(r + 1)).replace("{column}", str(c + 1))
        reason = f"{name} at vertex {vertex!r} is wrong in row {r + 1}, column {c + 1}. {why}."
        at, sizes = np.s_[r : r + 1, c : c + 1], [source[:, c : c + 1] if name == "R" else source[r : r + 1, :]]
        yield Step(given[at], right[at], Mistake(reason, {"matrix": name, "vertex": vertex, **place}), sizes)


def _vanishing(rows: Matrix, V: Matrix, mistake: Mistake) -> Iterator[Step]:
    """That some rows of QᵀV are zero."""
    for c in range(V.shape[1]):
        yield Step(rows[:, c : c + 1], V.arithmetic.zeros(rows.shape[0], 1), mistake, [V[:, c : c + 1]])


def _columns(vertex: Vertex, Q: Matrix, V: Matrix) -> Iterator[Step]:
    """That Q is orthogonal and QᵀV is upper triangular, column by column."""
    system = Q.arithmetic
    for k in range(Q.shape[1]):
        q, row = Q[:, k : k + 1], _wrong_row(Q, V, k)
        place = {"column": k + 1} if row is None else {"row": row + 1, "column": k + 1}
        start = f"Q at vertex {vertex!r} is wrong in {', '.join(f'{key} {value}' for key, value in place.items())}."
        witness = {"matrix": "Q", "vertex": vertex, **place}
        yield Step(q.T @ q, system.ones(1, 1), Mistake(f"{start} That column doesn't have length 1.", witness))
        reason = f"{start} That column isn't orthogonal to the columns before it."
        yield Step(Q[:, :k].T @ q, system.zeros(k, 1), Mistake(reason, witness))
        if k < V.shape[1]:
            span, v = Q[:, : k + 1], V[:, k : k + 1]
            reason = (
                f"{start} For R to be triangular, that column must lie along column {k + 1} of the matrix V that is "
                f"being factorised{', less its parts along the columns of Q before it' * bool(k)}."
            )
            yield Step(span @ (span.T @ v), v, Mistake(reason, witness), [v])


def _wrong_row(Q: Matrix, V: Matrix, k: int) -> int | None:
    """Where column k first differs from the nearer of its two right values, if the columns before it leave only two.

    This only words a mistake that is found exactly, so floats will do.
    """
    try:
        basis, layer = (FLOAT64.convert(matrix).view() for matrix in (Q[:, : k + 1], V))
    except Error:  # an entry is past the range of floats
        return None
    with np.errstate(all="ignore"):
        rest = np.eye(len(basis)) - basis[:, :k] @ basis[:, :k].T
        if k == len(basis) - 1:
            right = rest[:, np.argmax(rest.diagonal())]
        elif k < layer.shape[1] and np.linalg.norm(rest @ layer[:, k]) > _INDEPENDENT * np.linalg.norm(layer[:, k]):
            right = rest @ layer[:, k]
        else:
            return None
        right = right / np.linalg.norm(right)
        wrong = min((np.flatnonzero(abs(basis[:, k] - sign * right) > _ROUNDING) for sign in (1, -1)), key=len)
    return int(wrong[0]) if len(wrong) else None
