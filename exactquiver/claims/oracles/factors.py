"""The library's decompositions, projections, changes of basis and morphisms, each beside the reference's."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

import exactquiver as eq
from exactquiver.claims.oracles.cases import Case
from exactquiver.claims.oracles.comparing import Pairs
from exactquiver.claims.reference import compression
from exactquiver.claims.reference.compression import identity, into_basis, out_of_basis, sandwiched, transposed
from exactquiver.claims.reference.networks import Array, Weights


def compressed(case: Case, minimal: bool = False) -> Pairs:
    graph, net, X = case.graph, case.reference, case.data[0]
    small, alpha = eq.compress(case.network, minimal), compression.frames(graph, net.W)
    ranks = {**graph.dims, **{i: A.shape[1] for i, A in alpha.items()}}
    dims = ranks if minimal else compression.reduced(graph)
    yield "the widths", small.weights.dims, dims
    yield "the number of weights", small.weights.parameter_count, sum(dims[j] * dims[i] for j, i in graph.edges)
    R = case.read(small.weights)
    below = {i: np.tril(np.hstack([R[j, i] for j in graph.into(i)]), -1) for i in graph.hidden}
    yield "the zeros of R", below, {i: A * 0 for i, A in below.items()}
    if dims == ranks:  # otherwise R is not unique
        yield "R", R, into_basis(alpha, net.W)
    yield "the function", net._replace(graph=replace(graph, dims=dims), W=R)(X), net(X)
    yield "the function", case.read(small(case.given(X.T))).T, net(X)


def _factors(case: Case, d: eq.Decomposition, W: Weights) -> Pairs:
    """Definition I.4, whose conditions leave no freedom in U."""
    Q, R = case.read(d.Q), case.read(d.R)
    alpha = {i: A[:, : d.R.dims[i]] for i, A in Q.items()}
    squares = {i: identity(case.graph.dims[i], case.data[0]) for i in case.graph.hidden}
    yield "the orthogonality of Q", {i: A.T @ A for i, A in Q.items()}, squares
    yield "the inverse of Q", case.read(d.Q.inverse()), transposed(Q)
    yield "the morphism's squares", sandwiched(alpha, R, {}), sandwiched({}, W, alpha)
    yield "U", case.read(d.U), {edge: W[edge] - A for edge, A in out_of_basis(alpha, R).items()}


def decomposed(case: Case, minimal: bool = False) -> Pairs:
    yield from compressed(case, minimal)
    d = eq.decompose(case.network.weights, minimal)
    yield "R", case.read(d.R), case.read(eq.compress(case.network, minimal).weights)
    yield from _factors(case, d, case.reference.W)


def swept(case: Case) -> Pairs:
    """What `Decomposition.steps` shows of Algorithm 1, for weights of full rank."""
    graph, W = case.graph, case.reference.W
    alpha = compression.frames(graph, W)
    V, R = sandwiched({}, W, alpha), into_basis(alpha, W)
    U = {edge: W[edge] - A for edge, A in out_of_basis(alpha, R).items()}
    for step in eq.decompose(case.network.weights).steps:
        i = step.vertex
        for name, found, blocks in ("V", step.V, V), ("R", step.R, R), ("U", step.U, U):
            yield name, case.read(found), np.hstack([blocks[j, i] for j in graph.into(i)])
        if i in alpha:
            yield "Q", case.read(step.Q)[:, : alpha[i].shape[1]], alpha[i]


def interpolating(case: Case) -> Pairs:
    """Pr, truncation and padding, at the reduced widths and at others."""
    graph, W, ours = case.graph, case.network.weights, case.reference.W
    for given in None, {**graph.dims, **{i: graph.dims[i] - 2 for i in graph.hidden}}:
        m = given or compression.reduced(graph)
        yield "Pr", case.read(W.projected(given)), compression.projected(ours, m)
        yield "what is interpolating", [V.is_interpolating(given) for V in (W, W.projected(given))], [False, True]
        corners = {(j, i): A[: m[i], : m[j]] for (j, i), A in ours.items()}
        yield "the top left blocks", case.read(W.truncated(given)), corners
        inclusions = {i: identity(graph.dims[i], case.data[0])[:, : m[i]] for i in graph.hidden}
        yield "padding", case.read(W.truncated(given).padded(graph.dims)), out_of_basis(inclusions, corners)


def layered(case: Case) -> Pairs:
    """Layers, and the operations of the vector space."""
    graph, W, ours = case.graph, case.network.weights, case.reference.W
    layers = {i: np.hstack([ours[j, i] for j in graph.into(i)]) for i in graph.targets}
    yield "the layers", case.read(dict(zip(W.quiver.targets, W.layers, strict=True))), layers
    V = eq.Representation.from_layers([case.given(layers[i] ** 2) for i in W.quiver.targets], quiver=W.quiver)
    yield "a combination", case.read(3 * W - V / 4 + -W), {edge: 2 * A - A * A / 4 for edge, A in ours.items()}
    yield "what is equal", [W == 1 * W, W == V], [True, False]


def _change(case: Case, matrices: dict[Any, Array]) -> eq.BasisChange:
    return eq.BasisChange({i: case.given(A) for i, A in matrices.items()})


def _drawn(case: Case, vertices: list[Any], seed: int) -> dict[Any, Array]:
    return {i: case.drawn((case.graph.dims[i],) * 2, seed + k) for k, i in enumerate(vertices)}


def acted_on(case: Case) -> Pairs:
    """Each identity is multiplied out, so that the reference inverts nothing. F leaves one vertex alone."""
    W, ours = case.network.weights, case.reference.W
    G, F = _drawn(case, case.graph.hidden, 200), _drawn(case, case.graph.hidden[1:], 300)
    g, f = _change(case, G), _change(case, F)
    yield "the action", sandwiched({}, case.read(g @ W), G), sandwiched(G, ours, {})
    yield "the inverse's action", sandwiched(G, case.read(g.inverse() @ W), {}), sandwiched({}, ours, G)
    for product, both in (
        (g @ f, G | {i: G[i] @ A for i, A in F.items()}),
        (f @ g, G | {i: A @ G[i] for i, A in F.items()}),
    ):
        yield "a product", case.read(product), both
        yield "a product's action", sandwiched({}, case.read(product @ W), both), sandwiched(both, ours, {})


def conjugated(case: Case) -> Pairs:
    """Two changes of basis keep the function, and the chain rule says what they do to the gradient."""
    (theirs, ours), X = case.losses(), case.data[0]
    F, G = (_drawn(case, case.graph.hidden, seed) for seed in (200, 300))
    moved, back = _change(case, G) @ (_change(case, F) @ case.network), {i: (G[i] @ F[i]).T for i in G}
    yield "the function", case.read(moved(case.given(X.T))).T, case.reference(X)
    found, (weights, shifts) = theirs.gradient(moved), ours.gradient(case.reference)
    yield "the weights' gradient", sandwiched(back, case.read(found.weights), {}), sandwiched({}, weights, back)
    yield "the shifts' gradient", case.read(found.shifts), shifts


def _is_refused(make: Callable[[], Any]) -> bool:
    try:
        make()
    except eq.Error:
        return True
    return False


def morphisms(case: Case) -> Pairs:
    """Isometries that no QR gave: the frames, with the order of their columns reversed."""
    graph, W, ours = case.graph, case.network.weights, case.reference.W
    frames = compression.frames(graph, ours)
    alpha = {i: A[:, ::-1] for i, A in frames.items()}

    def morphism(maps: dict[Any, Array], source: Weights, target: eq.Representation = W) -> eq.Morphism:
        return eq.Morphism(case.representation(source), target, {i: case.given(A) for i, A in maps.items()})

    def maps(found: eq.Morphism) -> dict[Any, Array]:
        return {i: case.read(found[i]) for i in graph.hidden}

    X, R = into_basis(alpha, ours), into_basis(frames, ours)
    second = morphism(alpha, X)
    yield from _factors(case, second.factorisation(), ours)
    yield "the factorisation's morphism", maps(second.factorisation().morphism), alpha
    d = eq.decompose(W)
    for found in d, eq.Decomposition(d.Q, d.R, d.U):
        yield "the decomposition's morphism", maps(found.morphism), frames
    composite = second @ morphism({i: alpha[i].T @ A for i, A in frames.items()}, R, second.source)
    yield "a composite", maps(composite), frames
    yield "its source", case.read(composite.source), R
    yield "its target", case.read(composite.target), ours
    for i in graph.hidden:
        doubled = alpha | {i: 2 * alpha[i]}
        stretched = morphism(doubled, sandwiched(transposed(alpha | {i: alpha[i] / 2}), ours, doubled))
        yield "what is isometric", [second.is_isometric(), stretched.is_isometric()], [True, False]
    output = graph.targets[-1]
    mirror = {output: -identity(graph.dims[output], case.data[0])}
    yield "what is isometric", morphism(alpha | mirror, sandwiched(mirror, X, {})).is_isometric(), False
    for edge, A in X.items():
        yield "what is no morphism", _is_refused(lambda: morphism(alpha, X | {edge: 2 * A})), True  # noqa: B023


def all_morphisms(case: Case) -> Pairs:
    """The morphisms from W to itself are the kernel of the linear map that takes α to every α_i·W - W·α_j."""
    graph, W, ours = case.graph, case.network.weights, case.reference.W

    def defect(alpha: dict[Any, Array]) -> Array:
        return np.concatenate([(alpha[i] @ A - A @ alpha[j]).ravel() for (j, i), A in ours.items()])

    zero = {i: np.zeros((n, n), int) for i, n in graph.dims.items()}
    units = [zero | {i: E.reshape(n, n)} for i, n in graph.dims.items() for E in np.eye(n * n, dtype=int)]
    nullity = len(units) - np.linalg.matrix_rank(np.array(list(map(defect, units)), float))
    basis = [{i: case.read(alpha[i]) for i in graph.dims} for alpha in eq.hom_basis(W, W)]
    yield "the dimension", len(basis), nullity
    yield "the squares", list(map(defect, basis)), [defect(zero)] * nullity
    flat = np.array([np.concatenate([A.ravel() for A in alpha.values()]) for alpha in basis], float)
    yield "the basis's independence", np.linalg.matrix_rank(flat), nullity


def refusals(case: Case) -> Pairs:
    """Other cross-checks rely on the library's own checks, so those must turn down what is false."""
    net, d = case.network, eq.decompose(case.network.weights)
    W, zero = net.weights, 0 * d.U
    wrong = [(d.Q, 2 * d.R, d.U), (d.Q, d.R, zero), (d.Q, 2 * d.R, W - 2 * (W - d.U))]
    verdicts = [eq.check.decomposition(W, eq.Decomposition(*parts)) for parts in wrong]
    verdicts += [eq.check.same_function(W, 2 * d.R), eq.check.same_function(net, net.with_weights(2 * d.R))]
    verdicts += [eq.check.equal(W, W.projected())]
    yield "refuting what is false", [verdict.status for verdict in verdicts], ["refuted"] * len(verdicts)


def stabilisers(case: Case) -> Pairs:
    """Whether the activation at the first hidden vertex, of width 2, commutes with each of four matrices."""
    i, v = case.graph.hidden[0], case.drawn((2, 8), 400)
    a = case.reference.activations[i]
    for entries in "0.6 -0.8 0.8 0.6", "0 1 1 0", "2 0 0 3", "-1 0 0 1":
        G = np.array(list(map(case.number, entries.split()))).reshape(2, 2)
        commutes = abs(a(G @ v, 0) - G @ a(v, 0)).max() < case.tolerance
        yield "what commutes", bool(eq.check.stabiliser(_change(case, {i: G}), case.network)), commutes
