"""How gradients become directions of descent: as they are, with momentum, by Adam or by Muon, as in PyTorch."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import sympy as sp

from exactquiver.arithmetic import Arithmetic, Matrix, is_list, is_whole, located, read_scalar
from exactquiver.errors import Error
from exactquiver.expressions import trees
from exactquiver.networks import Parameters
from exactquiver.training.growth import require_polynomial

_MEAN, _SQUARE = sp.Dummy("m", real=True), sp.Dummy("v", nonnegative=True)
_EPSILON, _TOTAL = sp.symbols("epsilon total", cls=sp.Dummy, positive=True)
_RECIPROCAL = trees([1 / _TOTAL])
_QUOTIENT = trees([_MEAN / (sp.sqrt(_SQUARE) + _EPSILON)])
_LENGTH = trees([1 / sp.Max(_SQUARE, _EPSILON), sp.sqrt(sp.Max(_SQUARE, _EPSILON))])

_QUINTIC = "3.4445", "-4.775", "2.0315"  # from Jordan and others, "Muon: an optimizer for hidden layers", 2024
_MOST_ITERATIONS = 99  # PyTorch's bound; 5 are usual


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


class Update:
    """One matrix's state in an optimiser. Called with each gradient in turn, it returns the direction."""

    equivariant = True
    """Whether it commutes with isometries on both sides, and so keeps both identities of Theorem 4.7."""
    decouples = False
    """Whether the penalty's gradient is added to the direction, and so doesn't pass through the optimiser."""


class Momentum(Update):
    """b ← μ·b + g, from b = 0. The direction is b."""

    def __init__(self, momentum: Matrix) -> None:
        self.momentum = momentum
        self.buffer: Matrix | None = None

    def __call__(self, gradient: Matrix) -> Matrix:
        self.buffer = gradient if self.buffer is None else self.buffer * self.momentum + gradient
        return self.buffer


class Adam(Update):
    """The direction is m/(√v + ε), entry by entry, for weighted means m of the gradients and v of their squares.

    A gradient that is k steps old has weight βᵏ. Dividing by the sum of the weights is Adam's bias correction.
    """

    equivariant = False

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


class Muon(Update):
    """Nesterov's momentum gives G. From X = G/max(‖G‖, ε), some Newton–Schulz steps X ← X·(a + b·XᵀX + c·(XᵀX)²).

    The norm couples all entries, so a penalty inside it would let the unreached weights change the function.
    """

    decouples = True

    def __init__(self, momentum: Matrix, epsilon: Matrix, iterations: int) -> None:
        system = momentum.arithmetic
        self.momentum, self.running, self.iterations = momentum, Momentum(momentum), iterations
        self.rest, self.floor = system.ones(1, 1) - momentum, epsilon * epsilon
        self.quintic = [system.convert(read_scalar(x, "a coefficient").matrix) for x in _QUINTIC]

    def __call__(self, gradient: Matrix) -> Matrix:
        G = (gradient + self.running(gradient) * self.momentum) * self.rest
        return self._flattened(G) if G.shape[0] >= G.shape[1] else self._flattened(G.T).T

    def _flattened(self, G: Matrix) -> Matrix:
        """G stands for X times the length throughout, so that exact arithmetic meets the square root only once."""
        require_polynomial(G, 5**self.iterations, "Use a smaller ns_steps")
        square, (a, b, c) = G.dot(G), self.quintic
        per_square, length = square.mapped(_LENGTH, {_SQUARE: square, _EPSILON: self.floor})
        for _ in range(self.iterations):
            gram = G.T @ G * per_square
            G = G * a + G @ (gram * b + gram @ gram * c)
        return G * (length * per_square)


class Optimiser:
    """The choice of a rule and its settings. It holds no state: `start` makes that afresh for each run."""

    def __init__(
        self, name: Any = "sgd", momentum: Any = None, betas: Any = None, epsilon: Any = None, ns_steps: Any = None
    ) -> None:
        if not isinstance(name, str) or (name := name.lower()) not in ("sgd", "adam", "muon"):
            raise Error(f'the optimizer is "sgd", "adam" or "muon", not {name!r}.')
        self.kind: Callable[..., Any] | None = None
        self.settings: dict[str, Matrix] = {}
        mu = None if momentum is None else read_non_negative(momentum, "the momentum")
        if (betas is not None and name != "adam") or (epsilon is not None and name == "sgd"):
            raise Error('betas= and epsilon= are settings of Adam. Pass optimizer="adam" with them.')
        if ns_steps is not None and name != "muon":
            raise Error('ns_steps= is a setting of Muon. Pass optimizer="muon" with it.')
        update: type[Update] = Update
        if name == "adam":
            if mu is not None:
                raise Error("Adam takes no momentum=. The first of its betas= plays that part.")
            update, self.kind, self.settings = Adam, Adam, _adam_settings(betas, epsilon)
        elif name == "muon":
            update, self.kind = Muon, partial(Muon, iterations=_iterations(ns_steps))
            mu = _decay("0.95" if momentum is None else momentum, "the momentum")
            self.settings = {"the momentum": mu, "epsilon": _epsilon(epsilon, "1e-7")}
        elif mu is not None:
            self.kind, self.settings = Momentum, {"the momentum": mu}
        self.equivariant, self.decouples = update.equivariant, update.decouples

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
    first, second = _decay(betas[0], "the first beta"), _decay(betas[1], "the second beta")
    return {"the first beta": first, "the second beta": second, "epsilon": _epsilon(epsilon, "1e-8")}


def _decay(value: Any, name: str) -> Matrix:
    return read_setting(value, name, lambda x: 0 <= x < 1, "at least 0 and less than 1")


def _epsilon(value: Any, default: str) -> Matrix:
    """With ε = 0, a weight whose gradient is zero would move by 0/0."""
    return read_setting(default if value is None else value, "epsilon", lambda x: x > 0, "positive")


def _iterations(value: Any) -> int:
    if value is not None and not (is_whole(value) and 0 <= value <= _MOST_ITERATIONS):
        raise Error(f"ns_steps must be a whole number from 0 to {_MOST_ITERATIONS}, not {value!r}.")
    return 5 if value is None else int(value)
