"""Whether two ReLU networks are one function: `same_function`, beside Z3 over the rationals.

Each pair is a random network and a rewriting of it. "Mirrored" writes relu(z) as z + relu(−z) in the first layer.
"Repeated" applies relu twice there. "Clipped" gives both a clip to [0, 1] at the last hidden layer, in two ways.
These cancel when the neurons are rewritten. "Regrouped" pools threes of neurons of the first layer by their maximum,
as max(max(a, b), c) and as max(a, max(b, c)), and needs the inputs to be split into cells.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

import sympy as sp

import exactquiver as eq
from benchmarks.comparison import Comparison
from benchmarks.timing import Side

Pair = tuple[eq.Network, eq.Network]
RELU, LINEAR = eq.Pointwise("relu"), eq.Pointwise("identity")


def mirrored(widths: tuple[int, ...], seed: int) -> Pair:
    W = eq.Representation.random(widths, seed=seed)
    first, second, *rest = W.layers
    blocks = {(0, 1): -first[:, 1:], ("bias", 1): -first[:, :1], (1, 2): second[:, 1:]}
    blocks |= {(0, 2): second[:, 1:] * first[:, 1:], ("bias", 2): second[:, :1] + second[:, 1:] * first[:, :1]}
    for k, layer in enumerate(rest, 3):
        blocks |= {(k - 1, k): layer[:, 1:], ("bias", k): layer[:, :1]}
    return eq.Network(W, RELU), eq.Network(eq.Representation(eq.Quiver(list(blocks), bias=["bias"]), blocks), RELU)


def _copying(width: int, sign: int = 1, shift: int = 0) -> sp.Matrix:
    return (shift * sp.ones(width, 1)).row_join(sign * sp.eye(width))


def repeated(widths: tuple[int, ...], seed: int) -> Pair:
    W = eq.Representation.random(widths, seed=seed)
    first, *rest = W.layers
    return eq.Network(W, RELU), eq.Network(eq.Representation.from_layers([first, _copying(widths[1]), *rest]), RELU)


def clipped(widths: tuple[int, ...], seed: int) -> Pair:
    W = eq.Representation.random(widths, seed=seed)
    *layers, last = W.layers
    one = eq.Network(W, dict.fromkeys(range(1, len(layers)), RELU) | {len(layers): eq.Pointwise("Min(Max(x, 0), 1)")})
    # The clip is 1 − relu(1 − relu(z)).
    ending = (last[:, :1] + last[:, 1:] * sp.ones(widths[-2], 1)).row_join(-last[:, 1:])
    return one, eq.Network(eq.Representation.from_layers([*layers, _copying(widths[-2], -1, 1), ending]), RELU)


def regrouped(widths: tuple[int, ...], seed: int) -> Pair:
    n, m, *later = widths
    first = eq.Representation.random((n, 3 * m), seed=seed).layers[0]
    second, *rest = eq.Representation.random((m, *later), seed=seed + 1).layers

    def pooling(a: sp.Matrix, b: sp.Matrix, c: sp.Matrix) -> eq.Network:
        # Vertex 1 is max(a, b) − b, and vertex 2 is max(a, b, c) − c.
        reading = second[:, 1:] * c + second[:, :1].row_join(sp.zeros(second.rows, n))
        blocks = {(1, 2): sp.eye(m), (2, 3): second[:, 1:]}
        for j, i, layer in [
            (0, 1, a - b),
            (0, 2, b - c),
            (0, 3, reading),
            *((k, k + 1, A) for k, A in enumerate(rest, 3)),
        ]:
            blocks |= {(j, i): layer[:, 1:], ("bias", i): layer[:, :1]}
        return eq.Network(eq.Representation(eq.Quiver(list(blocks), bias=["bias"]), blocks), RELU)

    a, b, c = (first[k * m : (k + 1) * m, :] for k in range(3))
    return pooling(a, b, c), pooling(b, c, a)


def z3_finds_equal(pair: Pair) -> bool:
    """Z3's answer, from the networks' weights and the formulas of their activations."""
    import z3

    def number(x: Any) -> Any:
        return z3.RealVal(Fraction(int(x.p), int(x.q)))

    def formula(e: sp.Expr, x: Any) -> Any:
        if not e.args:
            return x if e.is_Symbol else number(e)
        a, *others = (formula(part, x) for part in e.args)
        for b in others:
            a = {sp.Add: a + b, sp.Mul: a * b, sp.Max: z3.If(a >= b, a, b), sp.Min: z3.If(a <= b, a, b)}[e.func]
        return z3.If(a >= 0, a, -a) if e.func is sp.Abs else a

    def outputs(net: eq.Network) -> list[Any]:
        W, inputs = net.weights, iter(xs)
        values = {j: [z3.RealVal(1)] for j in W.quiver.bias}
        values |= {j: [next(inputs) for _ in range(W.dims[j])] for j in W.quiver.inputs}
        for i in W.quiver.targets:
            blocks = [(W[j, i], values[j]) for j in W.quiver.incoming(i)]
            sums = [z3.Sum([number(A[r, c]) * y for A, v in blocks for c, y in enumerate(v)]) for r in range(W.dims[i])]
            values[i] = [formula(net.activations.get(i, LINEAR).expression, z) for z in sums]
        return values[W.quiver.output]

    xs = [z3.Real(f"x{k}") for k in range(pair[0].input_width)]
    solver = z3.Solver()
    solver.add(z3.Or([y != z for y, z in zip(*map(outputs, pair), strict=True)]))
    return {"unsat": True, "sat": False}[str(solver.check())]


def finds_equal(pair: Pair) -> bool:
    return bool(eq.check.same_function(*pair))


def compare(kind: Callable[[tuple[int, ...], int], Pair], widths: tuple[int, ...], target: str = "") -> Comparison:
    pair, tiny = partial(kind, widths), partial(regrouped, (2, 2, 2, 1))
    ours, theirs = (Side(pair, run, tiny, float) for run in (finds_equal, z3_finds_equal))
    return Comparison(f"{kind.__name__} ({','.join(map(str, widths))})", ours, theirs, "Z3", target)


COMPARISONS = [
    compare(kind, widths, "2×")
    for kind in (mirrored, repeated, clipped, regrouped)
    for widths in ((2, 4, 4, 1), (3, 8, 8, 2), (3, 12, 12, 2))
]
