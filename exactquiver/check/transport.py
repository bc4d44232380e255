"""Proofs for all weights, activations, costs and data at given widths, run through the library's own sweeps.

Two networks are swept in turn: one with generic weights, and its image under isometries α at some hidden vertices.
Each vector of the second is shown to correspond to that of the first, as a = α·ã going forward and αᵀδ = δ̃ going
back. Then both are replaced by fresh symbols, so nothing grows from vertex to vertex. A gradient is a sum over
samples, so one generic sample stands for all data, and a generic gradient at the output for every cost.

A network that is too large for that gets the theorem for all widths, after the same expansion at small widths. Neither
proof meets the library's decomposition, so both wait until that has been checked on seeded weights.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import sympy as sp

from exactquiver import limits
from exactquiver.arithmetic import EXACT, Jacobian, Matrix, read_matrix
from exactquiver.check.evidence import or_undecided
from exactquiver.check.factorisation import decomposition
from exactquiver.errors import LimitError, Undecided, require_type
from exactquiver.networks import Parameters, Radial, backward, forward
from exactquiver.quivers import BasisChange, Representation, Vertex, decompose
from exactquiver.training import step
from exactquiver.verdict import Verdict

_QR = "Every real matrix has a QR factorisation."
_REFLECTIONS = "Reflections generate the orthogonal group."
_SWEEPS = "Induction over the vertices, each of which was checked on fresh symbols."
_STEPS = "Induction over the samples and the steps, and that the backward sweep gives the gradient."

_SMALL = 1, 3, 1  # the least widths at which a network with biases is compressed
_WIDEST_TRIED = 64  # a QR factorisation of this size takes milliseconds


def _fresh(name: str, rows: int, columns: int = 1) -> Matrix:
    entries = [[sp.Symbol(f"{name}_{r}_{c}", real=True) for c in range(columns)] for r in range(rows)]
    return read_matrix(entries, name).matrix.padded(rows, columns)


def _confirm(what: str, left: Any, right: Any) -> None:
    if not (left == right if isinstance(left, Representation) else left.shape == right.shape and left.equals(right)):
        raise Undecided(f"the proof breaks down: {what} doesn't correspond on the two sides.")


class _AnyRadial(Radial):
    """Every radial activation with every shift: λ, μ and ν are symbols, shared by vectors of equal length."""

    def __init__(self, run: _Run, vertex: Vertex) -> None:
        self.run, self.vertex = run, vertex

    def local(self, v: Matrix, shift: Matrix | None, noise: Any, differentiate: bool) -> tuple[Matrix, Jacobian]:
        self.run.record("squared length", self.vertex, v.column_dots(v))
        lam, mu, nu = (self.run.fresh(name, self.vertex, 1) for name in ("lam", "mu", "nu"))
        return v * lam, Jacobian(v, lam, mu, nu)

    def may_jump(self, shifted: bool) -> bool:
        return False


class _Run:
    """The sweeps on generic weights, and if `differentiate` their gradient."""

    def __init__(self, W: Representation, differentiate: bool) -> None:
        quiver, dims = W.quiver, W.dims
        self.seen: dict[tuple[str, Vertex], Matrix] = {}
        self.numbers = {vertex: k for k, vertex in enumerate(quiver.vertices)}
        self.parameters = Parameters(W, {i: self.fresh("shift", i, 1) for i in quiver.targets})
        activations = {i: _AnyRadial(self, i) for i in quiver.targets}
        inputs = _fresh("input", sum(dims[j] for j in quiver.inputs))
        trace = forward(self.parameters, activations, inputs, differentiate, self.hook)
        if differentiate:
            self.gradient = backward(W, trace, _fresh("cost", dims[quiver.output]), self.hook)

    def fresh(self, stage: str, vertex: Vertex, rows: int) -> Matrix:
        return _fresh(f"{stage} {self.numbers[vertex]}", rows)

    def record(self, stage: str, vertex: Vertex, matrix: Matrix) -> None:
        self.seen[stage, vertex] = matrix

    def hook(self, stage: str, vertex: Vertex, matrix: Matrix) -> Matrix:
        self.record(stage, vertex, matrix)
        return self.fresh(stage, vertex, matrix.shape[0])

    def stepped(self, projected: bool) -> Parameters:
        return step(self.parameters, self.gradient, _fresh("rate", 1), projected)


class _Image(_Run):
    """The sweeps on weights that correspond to those of the `original` run under the isometries `alpha`."""

    def __init__(self, W: Representation, original: _Run, alpha: Mapping[Vertex, Matrix]) -> None:
        self.original, self.alpha = original, alpha
        super().__init__(W, hasattr(original, "gradient"))
        for i, at_shift in (self.gradient.shifts if hasattr(self, "gradient") else {}).items():
            _confirm(f"the gradient of the shift at vertex {i!r}", at_shift, original.gradient.shifts[i])

    def record(self, stage: str, vertex: Vertex, matrix: Matrix) -> None:
        _confirm(f"the {stage} at vertex {vertex!r}", matrix, self.original.seen[stage, vertex])

    def hook(self, stage: str, vertex: Vertex, matrix: Matrix) -> Matrix:
        if vertex not in self.alpha:
            return super().hook(stage, vertex, matrix)
        alpha = self.alpha[vertex]
        image = alpha @ self.fresh(stage, vertex, alpha.shape[1])
        if stage in ("sum", "value"):
            _confirm(f"the {stage} at vertex {vertex!r}", matrix, alpha @ self.original.seen[stage, vertex])
            return image
        self.record(stage, vertex, alpha.T @ matrix)
        if alpha.shape[0] == alpha.shape[1]:
            return image
        rest = self.fresh(f"rest {stage}", vertex, alpha.shape[0])
        return image + rest - alpha @ (alpha.T @ rest)


def _generic(W: Representation) -> Representation:
    # A reflection has width² entries, and each one takes a sweep over all the vertices.
    size = max(W.parameter_count, max(W.dims.values()) ** 2, len(W.dims) ** 2)
    limits.require("PROOF_WEIGHTS", size, "The size of a proof that is expanded entry by entry")
    return Representation.symbolic(W.dims, quiver=W.quiver)


def _reflections(W: Representation) -> Iterator[tuple[BasisChange, dict[Vertex, Matrix]]]:
    """A generic reflection at each hidden vertex in turn. Together they generate the orthogonal groups."""
    for i in W.quiver.hidden:
        if width := W.dims[i]:
            u = _fresh("normal", width)
            H = EXACT.identity(width) - (u + u) @ u.T * u.dot(u).inverse()
            _confirm("a reflection", H @ H, EXACT.identity(width))
            yield BasisChange.of({i: (H, H)}, EXACT), {i: H}


def _expand(W: Representation, differentiate: bool) -> None:
    """Confirm that the function, and if `differentiate` a step of descent, is carried by O(n) and by the inclusion."""
    W = _generic(W)
    run = _Run(W, differentiate)
    for H, alpha in _reflections(W):
        image = _Image(H @ W, run, alpha)
        if differentiate:
            _confirm("a step of descent", image.stepped(False).weights, H @ run.stepped(False).weights)

    n, m = W.dims, W.reduced_dims

    def interpolating(j: Vertex, i: Vertex, block: Matrix) -> Matrix:
        """Definition F.1, written out so that the library's Pr is not taken on trust."""
        lower = EXACT.join([EXACT.zeros(n[i] - m[i], m[j]), block[m[i] :, m[j] :]], 1)
        return EXACT.join([block[: m[i], :], lower], 0)

    T, R = W.mapped(interpolating), W.truncated()
    run = _Run(R, differentiate)
    image = _Image(T, run, {i: EXACT.identity(n[i])[:, : m[i]] for i in W.quiver.hidden})
    if differentiate:
        # The result is again in the interpolating space, with the same correction term, so k steps follow from one.
        expected = run.stepped(False).weights.padded(n) + (T - R.padded(n))
        _confirm("a step of projected descent", image.stepped(True).weights, expected)


def _try_decomposing(W: Representation) -> None:
    """Check the library's decomposition of seeded weights: rounded on W's quiver, and exact with Q and U in full."""
    dims = {i: min(width, _WIDEST_TRIED) for i, width in W.dims.items()}
    rounded, exact = Representation.initial(dims, quiver=W.quiver), Representation.random(_SMALL)
    for tried in decomposition(rounded), decomposition(exact, decompose(exact)):
        if not tried:
            raise Undecided(f"the library's decomposition of random weights is wrong: {tried.reason}")


def _for_all_widths(differentiate: bool, reason: str) -> Verdict:
    """The theorem is about formulas, so it speaks for the library only if the library is seen to follow them."""
    from exactquiver.prover import theorem  # here, so that the other checks don't wait for the prover to load

    _expand(Representation.zeros(_SMALL), differentiate)
    return replace(theorem("thm-4.7" if differentiate else "thm-4.3").verdict(), reason=reason)


def prove(W: Representation, differentiate: bool, reason: str) -> Verdict:
    """Theorem 4.3, or if `differentiate` Theorem 4.7: by expansion at W's widths, or past a limit for all widths."""
    require_type(W, Representation, "W")
    _try_decomposing(W)
    try:
        _expand(W, differentiate)
    except LimitError:
        return _for_all_widths(differentiate, reason)
    return Verdict("proved", "all weights", reason, trusts=(_QR, _REFLECTIONS, _SWEEPS, *[_STEPS] * differentiate))


@or_undecided
def lossless(W: Representation) -> Verdict:
    """Whether compression keeps the function for all weights at W's widths, every radial activation and every shift.

    It shows that Q·T has the function of T's top left blocks, for every orthogonal Q and every T in the
    interpolating space. That all weights have this form is the existence of QR factorisations, which is trusted.
    Past `limits.PROOF_WEIGHTS` the verdict is that of `theorem("thm-4.3")`, if the library also passes the expansion
    at small widths. Either way, it must first decompose seeded weights on W's quiver correctly.

    >>> lossless(Representation.zeros((1, 3, 1))).scope
    'all weights'
    >>> lossless(Representation.zeros((2, 64, 128, 2))).scope
    'all widths'
    """
    return prove(W, differentiate=False, reason="compression keeps the function, for every radial activation and shift")
