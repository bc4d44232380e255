"""The library's outputs, gradients and training runs, each beside the reference's."""

from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

import exactquiver as eq
from exactquiver.claims.oracles.cases import Case
from exactquiver.claims.oracles.comparing import Pairs, agree
from exactquiver.claims.reference import compression, descent
from exactquiver.claims.reference.networks import Weights

_RATE = "0.02"
_ADAM_DEFAULTS = "0.9", "0.999", "1e-8"


def outputs(case: Case) -> Pairs:
    X = case.data[0]
    yield "the outputs", case.read(case.network(case.given(X.T))).T, case.reference(X)


def at_length_one(case: Case) -> Pairs:
    """A network of one square layer, set to the identity, on the unit vectors and on halves of them."""
    unit = compression.identity(case.graph.dims[0], case.data[0])
    W, X = {(0, 1): unit}, np.hstack([unit, unit / 2])
    net = case.network.with_weights(case.representation(W))
    yield "the outputs", case.read(net(case.given(X.T))).T, case.reference._replace(W=W)(X)


def gradients(case: Case, method: str = "plain", **of_loss: Any) -> Pairs:
    theirs, ours = case.losses(**of_loss)
    found, (weights, shifts) = theirs.gradient(case.network, method), ours.gradient(case.reference)
    yield from outputs(case)
    yield "the loss", case.read([theirs(case.network), found.loss]), [ours(case.reference)] * 2
    yield "the weights' gradient", case.read(found.weights), weights
    if case.shifts:
        yield "the shifts' gradient", case.read(found.shifts), shifts


def runs(
    case: Case,
    steps: int = 3,
    projected: bool = False,
    momentum: str = "0",
    adam: tuple[str, ...] | None = None,
    method: str = "plain",
    **of_loss: Any,
) -> Pairs:
    """`adam` is its two betas and epsilon, or () for the defaults. A projected run needs weights of full rank."""
    (theirs, ours), net = case.losses(**of_loss), case.reference
    options: dict[str, Any] = {"momentum": Fraction(momentum)}
    direction = descent.with_momentum(case.number(momentum))
    if adam is not None:
        options = {"optimizer": "adam"} | ({"betas": adam[:2], "epsilon": adam[2]} if adam else {})
        direction = descent.adam(*map(case.number, adam or _ADAM_DEFAULTS))
    run = eq.train(case.network, theirs, Fraction(_RATE), steps, projected, method=method, progress=False, **options)

    frames = compression.frames(case.graph, net.W) if projected else {}
    Q = {i: compression.completed(alpha) for i, alpha in frames.items()}
    mask = partial(compression.projected, dims=compression.reduced(case.graph) if projected else case.graph.dims)
    start = net._replace(W=compression.into_basis(Q, net.W))
    end, losses = descent.descend(start, ours, case.number(_RATE), steps, direction, mask)
    yield "the losses", case.read(run.losses), losses
    yield "the trained weights", case.read(run.network.weights), compression.out_of_basis(Q, end.W)
    if case.shifts:
        yield "the trained shifts", case.read(run.network.shifts), end.shifts
    X = case.data[0]
    yield "the trained function", case.read(run.network(case.given(X.T))).T, end(X)


def schedules(case: Case) -> Pairs:
    """Stopping at a target, and one pass through three samples in batches of two, in whichever order was drawn."""
    (theirs, ours), rate, plain = case.losses(l2="0.3"), case.number(_RATE), descent.with_momentum()
    losses = descent.descend(case.reference, ours, rate, 2, plain)[1]
    run = eq.train(case.network, theirs, rate, 5, method="plain", target=(losses[1] + losses[2]) / 2, progress=False)
    yield "the losses up to a target", run.losses, losses

    def after(*batches: list[int]) -> Weights:
        net = case.reference
        for batch in batches:
            part = ours._replace(X=ours.X[:, batch], Y=ours.Y[:, batch], share=3 / len(batch))
            net = descent.descend(net, part, rate, 1, plain)[0]
        return net.W

    run = eq.train(case.network, theirs, rate, 2, method="plain", batch_size=2, progress=False)
    possible = after([0, 1], [2]), after([0, 2], [1]), after([1, 2], [0])
    found = case.read(run.network.weights)
    yield "the weights after a pass in batches", any(agree(found, W, case.tolerance) for W in possible), True
