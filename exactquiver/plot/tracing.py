"""Points along a curve, with a gap wherever it jumps."""

from __future__ import annotations

from typing import Any

import numpy as np

from exactquiver.arithmetic import FLOAT64, Array, is_list, read_scalar
from exactquiver.errors import Error
from exactquiver.networks import Network

_SAMPLES = 601
"""About one for each pixel. The number is odd, so that the middle of the interval is among them."""
_LARGEST = 1e150
"""Past this, matplotlib's own arithmetic on a number can overflow."""
_HALVINGS = 30
"""A step that is still visible over a billionth of its first width is a jump, and not a steep slope."""
_VISIBLE = 2e-3
"""The least jump that is looked for, as a part of the curve's extent: about a pixel."""


def read_float(value: Any, name: str) -> float:
    number = float(FLOAT64.convert(read_scalar(value, name).matrix).scalar())
    if abs(number) > _LARGEST:
        raise Error(f"{name} has the number {number:g}, which is too large to draw. Keep within ±{_LARGEST:g}.")
    return number


def read_interval(interval: Any) -> tuple[float, float]:
    if is_list(interval) and len(interval) == 2:
        start, end = (read_float(value, "the interval") for value in interval)
        if start < end:
            return start, end
    raise Error(f"the interval is two numbers, the smaller first, such as (-3, 3), not {interval!r}.")


def values(net: Network, inputs: Array) -> Array:
    """A float64 network's outputs, a sample a row, with NaN wherever it has none that can be drawn."""
    with FLOAT64.working():
        points = net.outputs(FLOAT64.matrix(inputs).T).T.array
    return np.where(abs(points) <= _LARGEST, points, np.nan)


def trace(
    net: Network, interval: tuple[float, float], along: Any = 1, offset: Any = 0, outputs: slice = slice(None)
) -> tuple[Array, Array]:
    """Numbers t, and a row of `outputs` at each input t·along + offset. A row of NaN leaves a gap at each jump.

    A step between two samples is halved again and again. It is a jump if it stays visible.
    """

    def at(t: Array) -> Array:
        return values(net, t[:, None] * np.broadcast_to(along, net.input_width) + offset)[:, outputs]

    start, end = interval
    t = np.linspace(start, end, _SAMPLES)
    points = at(t)
    if not np.isfinite(points).any():
        raise Error(f"there is no finite value to draw between {start:g} and {end:g}. Choose another interval.")
    low, high = np.nanmin(points), np.nanmax(points)
    # On a nearly constant curve, a step below 1e-12 of the values may be only rounding.
    least = max(_VISIBLE * (high - low), 1e-12 * max(abs(low), abs(high)))
    a, b, left, right = t[:-1], t[1:], points[:-1], points[1:]
    for _ in range(_HALVINGS):
        large = _distance(left, right) > least
        a, b, left, right = a[large], b[large], left[large], right[large]
        if not len(a):
            return t, points
        middle = (a + b) / 2
        value = at(middle)
        first = _distance(left, value) >= _distance(value, right)
        a, b = np.where(first, a, middle), np.where(first, middle, b)
        left, right = np.where(first[:, None], left, value), np.where(first[:, None], value, right)
    jumps = _distance(left, right) > least
    added = np.concatenate([left[jumps], np.full_like(left[jumps], np.nan), right[jumps]])
    added[abs(added - (low + high) / 2) > high - low] = np.nan  # beside a pole, where it would flatten all the rest
    t, points = np.concatenate([t, a[jumps], (a + b)[jumps] / 2, b[jumps]]), np.concatenate([points, added])
    order = np.argsort(t, kind="stable")
    return t[order], points[order]


def _distance(a: Array, b: Array) -> Array:
    """Infinite between a point and a missing one, and 0 between two missing ones."""
    return np.where(np.isnan(a) != np.isnan(b), np.inf, np.nan_to_num(abs(a - b))).max(axis=1)
