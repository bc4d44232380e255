"""The definitions that the theorems use must be what the library computes. They are compared on an exact example."""

from collections.abc import Collection, Mapping
from fractions import Fraction
from functools import reduce
from math import prod
from typing import Any

import numpy as np

from exactquiver.arithmetic import Matrix, read_matrix
from exactquiver.errors import Undecided
from exactquiver.kernel import Polynomial
from exactquiver.networks import Parameters, Radial
from exactquiver.prover.paper.hypotheses import HYPOTHESES, RADIAL, signature
from exactquiver.quivers import Representation
from exactquiver.training import step

_STEPS = {"projection", "step", "step_red", "shift_step", "shift_step_red"}

# With h(r) = r^3, at |v| = 3 and t = 1: lam = (|v| - t)^3/|v|, mu is its derivative in |v| over |v|, and nu that in t.
_AT, _FUNCTIONS = [9, 1], {"lam": Fraction(8, 3), "mu": Fraction(28, 27), "nu": Fraction(-4)}


def _column(*entries: Any) -> Matrix:
    return read_matrix([[entry] for entry in entries], "an example").matrix


def _activation() -> dict[str, Matrix]:
    v, t, g = _column(1, 2, -2), _column(1), _column(3, -1, 5)
    a, pullback = Radial("r^3").apply(v, t, None, True)
    d, e = pullback(g)
    values: dict[str, Any] = {"v": v, "t": t, "g": g, "a": a, "d": d, "e": e}
    return {name + suffix: value for name, value in values.items() for suffix in ("", "_red", "_small")}


def _step() -> dict[str, Matrix]:
    """On the edge between the hidden layers of (1,3,4,1), whose reduced widths are 2 and 3."""
    W, G = (Representation.random((1, 3, 4, 1), seed=seed) for seed in (0, 1))
    t, D, eta, edge = _column(2), _column(7), _column(3), (1, 2)
    wide, narrow = (
        step(Parameters(V, {1: t}), Parameters(H, {1: D}), eta, projected)
        for V, H, projected in ((W, G, True), (W.truncated(), G.truncated(), False))
    )
    weights = {"W": W, "G": G, "P": G.projected(), "W_next": wide.weights}
    weights |= {"R": W.truncated(), "G_red": G.truncated(), "R_next": narrow.weights}
    values = {"t": t, "t_red": t, "D": D, "D_red": D, "t_next": wide.shifts[1], "t_red_next": narrow.shifts[1]}
    values |= {"eta": eta, "alpha_i": W.system.identity(4)[:, :3], "alpha_j": W.system.identity(3)[:, :2]}
    return values | {name: V.blocks[edge] for name, V in weights.items()}


def _holds(equation: str, values: Mapping[str, Matrix]) -> bool:
    reader = signature(equation)

    def letter(name: str) -> Any:
        if name not in reader.calls:
            return np.array([[Fraction(str(x)) for x in row] for row in values[name].view().tolist()])
        function, arguments = reader.calls[name]
        if [total(argument).item() for argument in arguments] != _AT:
            raise Undecided(f"in {equation}, {function} is not applied to the squared length and the shift.")
        return np.array([[_FUNCTIONS[function]]])

    def word(letters: Any) -> Any:
        return reduce(np.matmul, (letter(a.name).T if a.transposed else letter(a.name) for a in letters))

    def total(polynomial: Polynomial) -> Any:
        terms = polynomial.terms.items()
        return sum(c * prod(word(part) for part in (*numbers, rest) if part) for (numbers, rest), c in terms)

    return not np.any(total(reader.equation(equation)))


def confirm(definitions: Collection[str]) -> None:
    """Raise `Undecided` unless the library agrees with those of these definitions that describe it."""
    for names, example in (RADIAL, _activation), (_STEPS, _step):
        equations = [HYPOTHESES[name] for name in definitions if name in names]
        values = example() if equations else {}
        for equation in equations:
            if not _holds(equation, values):
                raise Undecided(f"the proof assumes {equation}, which is not what the library computes.")
