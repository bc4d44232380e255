"""Weights as one matrix for each vertex: Lemmas 3.1, E.6 and G.9, and the invariance of the loss."""

from typing import Any

import sympy as sp

import exactquiver as eq
from exactquiver.claims import oracles
from exactquiver.claims.architectures import branches, chain, skip
from exactquiver.claims.paper import linear
from exactquiver.claims.running import claim, theorem
from exactquiver.claims.working import Working


def generic(name: str, rows: int, columns: int = 1) -> sp.Matrix:
    """A matrix with a real symbol of its own in each entry."""
    return sp.Matrix(rows, columns, lambda i, j: sp.Symbol(f"{name}_{i}_{j}", real=True))


def as_layer(matrix: sp.Matrix, bias: bool = False) -> eq.Representation:
    return eq.Representation.from_layers([matrix], bias=bias)


def ext(v: sp.Matrix) -> sp.Matrix:
    return sp.Matrix([1, *v])


def inc(m: int, n: int) -> sp.Matrix:
    return sp.eye(n, m)


def _values(W: eq.Representation) -> dict[Any, sp.Matrix]:
    """Any vector at each vertex, but 1 at a bias vertex."""
    return {j: sp.ones(1, 1) if j in W.quiver.bias else generic(f"f{j}", width) for j, width in W.dims.items()}


def _stacked(W: eq.Representation, i: Any, values: dict[Any, sp.Matrix]) -> sp.Matrix:
    """The vector f_i^pre of Definition G.8."""
    return sp.Matrix.vstack(*(values[j] for j in W.quiver.incoming(i)))


@theorem("lem-3.1")
def lemma_3_1(work: Working) -> None:
    def agree(label: str, left: Any, right: Any) -> None:
        work.cross_check(label, eq.check.equal(left, right))

    s = sp.Symbol("s", real=True)
    for architecture in chain(2, 3, 2), skip(1, 2, 3, 1):
        W, quiver = architecture.symbolic(), architecture.quiver
        agree("The layers give back $W$", eq.Representation.from_layers(W.layers, quiver=quiver), W)
        matrices = [generic(f"m{k}", *layer.shape) for k, layer in enumerate(W.layers)]
        V = eq.Representation.from_layers(matrices, quiver=quiver)
        for i, M in zip(quiver.targets, matrices, strict=True):
            blocks = sp.Matrix.hstack(*(V[j, i] for j in quiver.incoming(i)))
            agree(f"Any matrix at ${i}$ is the blocks of its edges, side by side", blocks, M)
            agree("The correspondence is linear there", (s * W + V).layer(i), s * W.layer(i) + M)

    W = chain(2, 3, 2).symbolic()
    for i, layer in enumerate(W.layers, 1):
        affine, x = linear.network(as_layer(layer, bias=True)), generic("x", layer.cols - 1)
        agree(f"Layer {i} is the map $x -> A*x + b$", affine(x.T).T, W[i - 1, i] * x + W["bias", i])
        b = affine(0 * x.T).T
        A = affine(sp.eye(x.rows)).T - b * sp.ones(1, x.rows)
        agree("Its values at 0 and at the unit vectors give back $[b | A]$", b.row_join(A), layer)
    oracles.layers(work)


@claim(
    "lem-E.6",
    "The map $ext$, which puts 1 above a vector, satisfies $ext*inc = inc*ext$ and $ext*A = diag(1, A)*ext$.",
)
def lemma_e6(work: Working) -> None:
    for m, n in (1, 1), (1, 3), (2, 5), (3, 3), (4, 2):
        A, v = generic("a", n, m), generic("v", m)
        work.for_all(as_layer(A))
        work.for_all(as_layer(v), show=False)
        work.equal(f"$ext*A = diag(1, A)*ext$ for a ${n}x{m}$ matrix", ext(A * v), sp.diag(1, A) * ext(v), show=False)
        if m <= n:
            work.equal(f"$ext*inc = inc*ext$, {m} to {n}", ext(inc(m, n) * v), inc(m + 1, n + 1) * ext(v), show=False)

    W, v = chain(1, 2, 1).symbolic(), generic("v", 2)
    wide = linear.network(as_layer(W.padded((1, 5, 1)).layers[1], bias=True))
    verdict = eq.check.equal(wide((inc(2, 5) * v).T), W.layers[1] * ext(v))
    work.cross_check("The library pads by this $inc$, and applies a layer through this $ext$", verdict)


@claim(
    "lem-G.9",
    "At each vertex $i$ that is not a source, the neural function is $a_i$ applied to the layer $W_i$ times the values "
    "at the sources of the incoming edges, stacked.",
)
def lemma_g9(work: Working) -> None:
    for architecture in skip(2, 2, 3, 1), branches(2, 1, 2):
        W, quiver = architecture.symbolic(), architecture.quiver
        work.for_all(W)
        values = _values(W)
        for i in quiver.targets:
            by_edges = sum((W[j, i] * values[j] for j in quiver.incoming(i)), sp.zeros(W.dims[i], 1))
            by_vertex = W.layer(i) * _stacked(W, i, values)
            work.equal(f"The two forms give $a_{i}$ the same argument", by_vertex, by_edges, show=False)

        functions = {i: sp.Function(f"a_{i}") for i in quiver.targets}
        for i, a in functions.items():
            values[i] = (W.layer(i) * _stacked(W, i, values)).applyfunc(a)
        net = eq.Network(W, {i: eq.Pointwise(a) for i, a in functions.items()})
        output = net([[x for j in quiver.inputs for x in values[j]]]).T
        work.cross_check("The forward pass has this form", eq.check.equal(output, values[quiver.output]))
    oracles.forward_pass(work)


@claim(
    "prop-D.5",
    "A change of basis $G$ that commutes with the activations keeps the loss, for any cost and data, on the neural "
    "quiver and on one with skip edges. For radial activations every orthogonal $G$ does.",
    trusts=(
        "Induction over the vertices: an argument $G_i*v$ has the value $a_i(G_i*v) = G_i*a_i(v)$, and $G$ is the "
        "identity at the sources and the output. The loss depends only on the outputs.",
        *linear.TRUSTS,
    ),
)
def proposition_d5(work: Working) -> None:
    for architecture in chain(2, 3, 2, 1), skip(1, 2, 2, 2):
        W = architecture.symbolic()
        work.for_all(W)
        G = {i: sp.eye(width) for i, width in W.dims.items()}
        for i in W.quiver.hidden:
            G[i] = generic(f"g{i}", W.dims[i], W.dims[i])
            work.suppose(f"$G$ is invertible at ${i}$", G[i].det(method="laplace"))
        moved, values = eq.BasisChange({i: G[i] for i in W.quiver.hidden}) @ W, _values(W)
        turned = {j: G[j] * value for j, value in values.items()}
        for i in W.quiver.targets:
            left, right = moved.layer(i) * _stacked(W, i, turned), G[i] * W.layer(i) * _stacked(W, i, values)
            work.equal(
                f"If $G*W$ has the values $G_j*f_j$ before ${i}$, its argument there is $G_i*v$", left, right, False
            )

    v, W = generic("v", 3), chain(1, 3, 1).symbolic()
    loss = eq.Loss([["x"]], [["y"]], cost=lambda f, y: sp.Function("C")(f[0], y[0]))
    radial = eq.Radial(sp.Function("h"))
    work.for_all(as_layer(v), show=False)
    for name, Q in linear.orthogonal_generators(3):
        work.equal(f"A radial map commutes with {name}, which keeps lengths", (Q * v).dot(Q * v), v.dot(v), False)
    Q = eq.BasisChange({1: sp.Matrix([[1, 2, 2], [2, 1, -2], [-2, 2, -1]]) / 3})
    before, after = (loss(eq.Network(V, radial)) for V in (W, Q @ W))
    work.cross_check("An orthogonal $G$ keeps the library's loss, for any $h$ and cost", eq.check.equal(after, before))
    oracles.stabiliser(work)
