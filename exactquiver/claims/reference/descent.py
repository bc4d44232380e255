"""Losses, their gradients by numerical differentiation, and descent. There is no backward pass and no Jacobian."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from exactquiver.claims.reference.networks import Array, Net, Weights

DIGITS = 80
"""The precision that `Decimal`s need here. A difference quotient then keeps 45 digits, or 35 at the origin."""

_STEP = "1e-35"


def slope(f: Callable[[Any], Array], like: Array) -> Array:
    """f′(0): by a complex step if `like` holds floats, which cancels nothing, and otherwise by a central difference."""
    if like.dtype != object:
        return np.imag(f(1j * float(_STEP))) / float(_STEP)
    return (f(Decimal(_STEP)) - f(-Decimal(_STEP))) / (2 * Decimal(_STEP))


def squared(f: Any, y: Any) -> Any:
    return sum((a - b) ** 2 for a, b in zip(f, y, strict=True))


def lopsided(f: Any, y: Any) -> Any:
    """A cost that treats neither its two arguments nor their coordinates alike."""
    return sum((k + 1) * (a - 2 * b) ** 2 + a * f[0] * b for k, (a, b) in enumerate(zip(f, y, strict=True)))


class Loss(NamedTuple):
    """`share` times the total cost, divided by the number of entries of Y if `mean`, plus l2·|W|²."""

    X: Array
    Y: Array
    cost: Callable[[Any, Any], Any] = squared
    mean: bool = False
    l2: Any = 0
    share: Any = 1

    def _costs(self, outputs: Array, Y: Array) -> Array:
        return self.share * self.cost(outputs, Y) / (self.Y.size if self.mean else 1)

    def __call__(self, net: Net) -> Any:
        return self._costs(net(self.X), self.Y).sum() + self.l2 * sum((A * A).sum() for A in net.W.values())

    def _at_argument(self, net: Net, i: Any) -> Array:
        """Each sample's derivative by each coordinate of the argument at i. A copy of the samples takes each nudge."""
        width, count = net.graph.dims[i], self.X.shape[1]
        X, Y, units = np.tile(self.X, width), np.tile(self.Y, width), np.eye(width, dtype=int).repeat(count, 1)
        return slope(lambda e: self._costs(net(X, {i: units * e}), Y), X).reshape(width, count)

    def _at_shift(self, net: Net, i: Any) -> Any:
        return slope(lambda e: self(net._replace(shifts={**net.shifts, i: net.shifts[i] + e})), self.X)

    def gradient(self, net: Net) -> tuple[Weights, dict[Any, Any]]:
        """The derivatives by the weights and by the shifts. A weight moves its argument by its source's value."""
        values, at = net.values(self.X), {i: self._at_argument(net, i) for i in net.graph.targets}
        weights = {(j, i): at[i] @ values[j].T + 2 * self.l2 * A for (j, i), A in net.W.items()}
        return weights, {i: self._at_shift(net, i) for i in net.shifts}


Direction = Callable[[list[Array]], Array]
"""From one parameter's gradients so far, oldest first, to the direction of its next step."""


def with_momentum(mu: Any = 0) -> Direction:
    return lambda gs: gs[-1] + sum(mu**age * g for age, g in enumerate(reversed(gs[:-1]), 1))


def adam(beta1: Any, beta2: Any, epsilon: Any) -> Direction:
    """Algorithm 1 of Kingma and Ba, "Adam: a method for stochastic optimization"."""

    def direction(gs: list[Array]) -> Array:
        m = v = gs[0] * 0
        for g in gs:
            m, v = beta1 * m + (1 - beta1) * g, beta2 * v + (1 - beta2) * g * g
        return m / (1 - beta1 ** len(gs)) / (np.sqrt(v / (1 - beta2 ** len(gs))) + epsilon)

    return direction


def muon(mu: Any, coefficients: tuple[Any, ...], iterations: int) -> Direction:
    """Nesterov's direction over its norm, with an odd polynomial applied repeatedly to its singular values."""

    def direction(gs: list[Array]) -> Array:
        left, singular, right = np.linalg.svd(gs[-1] + mu * with_momentum(mu)(gs), full_matrices=False)
        values: Array = singular / np.linalg.norm(singular)
        for _ in range(iterations):
            values = sum(c * values ** (2 * k + 1) for k, c in enumerate(coefficients))
        return left * values @ right

    return direction


def descend(
    net: Net, loss: Loss, rate: Any, steps: int, direction: Direction, mask: Callable[[Weights], Weights] = dict
) -> tuple[Net, list[Any]]:
    """The network after some steps, and the loss at the start and after each. `mask` projects the weights' gradient."""
    losses, for_weights, for_shifts = [loss(net)], [], []
    for _ in range(steps):
        weights, shifts = loss.gradient(net)
        for_weights.append(mask(weights))
        for_shifts.append(shifts)
        net = net._replace(
            W={edge: A - rate * direction([g[edge] for g in for_weights]) for edge, A in net.W.items()},
            shifts={i: t - rate * direction([g[i] for g in for_shifts]) for i, t in net.shifts.items()},
        )
        losses.append(loss(net))
    return net, losses
