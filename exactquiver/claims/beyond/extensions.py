"""Another optimiser that is compatible with compression, and other activations that compress."""

from functools import partial
from typing import Any

import numpy as np

import exactquiver as eq
from exactquiver.claims.oracles.cases import Case
from exactquiver.claims.oracles.comparing import Pairs, compare
from exactquiver.claims.reference import compression, descent
from exactquiver.claims.reference.networks import Array, Net, Weights, chain
from exactquiver.claims.running import theorem
from exactquiver.claims.working import Working

_CASE = Case(chain(1, 4, 6, 2), "float64")
_FACTOR = "tanh(v1 - 2*v3) + v2^2"  # as `_rescaled` computes it
_QUINTIC = 3.4445, -4.775, 2.0315  # Muon's coefficients, from Jordan and others


def _decomposed(case: Case) -> tuple[dict[Any, Array], Net, Weights]:
    """The library's Q, R and U for the reference, with R as a network."""
    d, net = eq.decompose(case.network.weights), case.reference
    graph = chain(*(compression.reduced(case.graph)[i] for i in (0, *case.graph.targets)))
    return case.read(d.Q), net._replace(graph=graph, W=case.read(d.R)), case.read(d.U)


def _muon_runs(case: Case) -> Pairs:
    """The reference trains in the bases of the identities, and the library from the weights as they are."""
    (Q, narrow, U), wide, (theirs, ours) = _decomposed(case), case.reference, case.losses()

    def expected(net: Net) -> Weights:
        return descent.descend(net, ours, 0.1, 2, descent.muon(0.5, _QUINTIC, iterations=5))[0].W

    def found(projected: bool) -> Weights:
        options: dict[str, Any] = {"optimizer": "muon", "momentum": 0.5, "method": "plain", "progress": False}
        run = eq.train(case.network, theirs, 0.1, 2, projected, **options)
        return dict(case.read(run.network.weights))

    turned = wide._replace(W=compression.into_basis(Q, wide.W))
    yield "the first identity", found(False), compression.out_of_basis(Q, expected(turned))
    lifted = compression.out_of_basis({i: A[:, : narrow.graph.dims[i]] for i, A in Q.items()}, expected(narrow))
    yield "the second identity", found(True), {edge: A + U[edge] for edge, A in lifted.items()}


@theorem("sec-6-muon")
def muon(work: Working) -> None:
    compare(work, "Two steps of Muon", _muon_runs, _CASE)


def _rescaled(alpha: Array, v: Array, shift: Any) -> Array:
    """This factor is not radial: it depends on the direction of v."""
    wide = alpha @ v
    return (np.tanh(wide[0] - 2 * wide[2]) + wide[1] ** 2) * v


def _same_function(case: Case) -> Pairs:
    (Q, narrow, _), wide, X = _decomposed(case), case.reference, case.data[0]
    original: dict[Any, Any] = {i: partial(_rescaled, np.eye(len(A))) for i, A in Q.items()}
    composed: dict[Any, Any] = {i: partial(_rescaled, A[:, : narrow.graph.dims[i]]) for i, A in Q.items()}
    expected, net = wide._replace(activations=original)(X), eq.Network(case.network.weights, eq.Rescaling(_FACTOR))
    yield "the outputs of R", narrow._replace(activations=composed)(X), expected
    yield "the network's outputs", case.read(net(X.T)).T, expected
    small = eq.compress(net)
    yield "the compressed outputs", case.read(small(X.T)).T, expected
    yield "the compressed widths", dict(small.weights.dims), dict(narrow.graph.dims)


@theorem("sec-6-rescaling")
def rescaling(work: Working) -> None:
    compare(work, "Compression with a rescaling activation", _same_function, _CASE)
