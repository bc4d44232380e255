"""How gradients become directions of descent: as they are, with momentum, or by Adam. The conventions are PyTorch's."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import sympy as sp

from exactquiver.arithmetic import Arithmetic, Matrix, is_list, located, read_scalar
from exactquiver.errors import Error
from exactquiver.expressions import trees
from exactquiver.networks import Parameters

_MEAN, _SQUARE = sp.Dummy("m", real=True), sp.Dummy("v", nonnegative=True)
_EPSILON, _TOTAL = sp.symbols("epsilon total", cls=sp.Dummy, positive=True)
_RECIPROCAL = trees([1 / _TOTAL])
_QUOTIENT = trees([_MEAN / (sp.sqrt(_SQUARE) + _EPSILON)])


Rule = Callable[[Parameters], Parameters]
"""Takes each step's gradient in turn, and returns that step's direction."""


def plain(gradient: Parameters) -> Parameters:
    return gradient


def read_setting(value: Any, name: str, allowed: Callable[[Any], Any], wanted: str) -> Matrix:
    """A scalar that is symbolic, or else a number that is `allowed`."""
    setting = read_scalar(value, name).matrix
    if not setting.symbols() and not allowed(setting.scalar()):
        raise Error(f"{name} must be {wanted}, not {value!r}.")
    return setting


def read_non_negative(value: Any, name: str) -> Matrix | None:
    """A scalar, or None for zero."""
    setting = read_setting(value, name, lambda x: x >= 0, "0 or more")
    return None if setting.scalar() == 0 else setting


class Momentum:
    """b ← μ·b + g, from b = 0. The direction is b."""

    def __init__(self, momentum: Matrix) -> None:
        self.momentum = momentum
        self.buffer: Matrix | None = None

    def __call__(self, gradient: Matrix) -> Matrix:
        self.buffer = gradient if self.buffer is None else self.buffer * self.momentum + gradient
        return self.buffer


class Adam:
    """The direction is m/(√v + ε), entry by entry, for weighted means m of the gradients and v of their squares.

    A gradient that is k steps old has weight βᵏ. Dividing by the sum of the weights is Adam's bias correction.
    """

    def __init__(self, first: Matrix, second: Matrix, epsilon: Matrix) -> None:
        self.sums, self.totals = (Momentum(first), Momentum(second)), (Momentum(first), Momentum(second))
        self.epsilon, self.one = epsilon, epsilon.arithmetic.ones(1, 1)

    def __call__(self, gradient: Matrix) -> Matrix:
        mean, square = (
            running(value) * self.one.mapped(_RECIPROCAL, {_TOTAL: total(self.one)})[0]
            for running, total, value in zip(self.sums, self.totals, (gradient, gradient * gradient), strict=True)
        )
        epsilon = gradient.arithmetic.ones(*gradient.shape) * self.epsilon
        return mean.mapped(_QUOTIENT, {_MEAN: mean, _SQUARE: square, _EPSILON: epsilon})[0]


class Optimiser:
    """The choice of a rule and its settings. It holds no state: `start` makes that afresh for each run."""

    def __init__(self, name: Any = "sgd", momentum: Any = 0, betas: Any = None, epsilon: Any = None) -> None:
        if not isinstance(name, str) or name.lower() not in ("sgd", "adam"):
            raise Error(f'the optimizer is "sgd" or "adam", not {name!r}.')
        self.kind: type[Momentum | Adam] | None = None
        self.settings: dict[str, Matrix] = {}
        mu = read_non_negative(momentum, "the momentum")
        if name.lower() == "adam":
            if mu is not None:
                raise Error("Adam takes no momentum=. The first of its betas= plays that part.")
            self.kind, self.settings = Adam, _adam_settings(betas, epsilon)
        elif betas is not None or epsilon is not None:
            raise Error('betas= and epsilon= are settings of Adam. Pass optimizer="adam" with them.')
        elif mu is not None:
            self.kind, self.settings = Momentum, {"the momentum": mu}

    def start(self, system: Arithmetic) -> Rule:
        if self.kind is None:
            return plain
        settings = []
        for name, setting in self.settings.items():
            with located(name):
                settings.append(system.convert(setting))
        fresh = partial(self.kind, *settings)
        on_edges: dict[Any, Any] = defaultdict(fresh)
        on_shifts: dict[Any, Any] = defaultdict(fresh)
        return lambda gradient: Parameters(
            gradient.weights.mapped(lambda j, i, block: on_edges[j, i](block)),
            {i: on_shifts[i](slope) for i, slope in gradient.shifts.items()},
        )


def _adam_settings(betas: Any, epsilon: Any) -> dict[str, Matrix]:
    betas = ("0.9", "0.999") if betas is None else betas
    if not is_list(betas) or len(betas) != 2:
        raise Error(f'betas are two numbers, such as ("0.9", "0.999"), not {betas!r}.')
    settings = {
        name: read_setting(beta, name, lambda x: 0 <= x < 1, "at least 0 and less than 1")
        for name, beta in zip(("the first beta", "the second beta"), betas, strict=True)
    }
    # With ε = 0, a weight whose gradient is zero would move by 0/0.
    epsilon = read_setting("1e-8" if epsilon is None else epsilon, "epsilon", lambda x: x > 0, "positive")
    return settings | {"epsilon": epsilon}
