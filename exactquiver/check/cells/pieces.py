"""Reads from an activation's formula whether it is continuous and piecewise linear, with rational data."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from itertools import pairwise
from typing import Any, NamedTuple

import sympy as sp
from flint import fmpq, fmpq_poly

from exactquiver import limits
from exactquiver.exact import Profile, X
from exactquiver.expressions import Backend


class NotPiecewiseLinear(Exception):
    """A network isn't known to be continuous and piecewise linear with rational data."""


class Hinges(NamedTuple):
    """The function constant + slope·x + the sum of change·max(x - place, 0) over the (place, change) in `kinks`."""

    constant: fmpq
    slope: fmpq
    kinks: tuple[tuple[fmpq, fmpq], ...] = ()


class _Near(Backend):
    """A formula as a linear polynomial near a point. It stays that polynomial until x passes one of the `ties`."""

    def __init__(self, x: fmpq_poly, point: fmpq) -> None:
        super().__init__({X: x})
        self.point, self.ties = point, set[fmpq]()

    def number(self, value: fmpq) -> fmpq_poly:
        return fmpq_poly([value])

    def free(self, symbol: sp.Symbol) -> Any:
        raise NotPiecewiseLinear

    def power(self, base: fmpq_poly, exponent: fmpq) -> fmpq_poly:
        if exponent != -1 or base.degree() != 0:
            raise NotPiecewiseLinear
        return self.number(1 / base[0])

    def function(self, head: Any, arguments: Sequence[fmpq_poly]) -> fmpq_poly:
        if head is sp.Abs:
            head, arguments = sp.Max, [arguments[0], -arguments[0]]
        if head not in (sp.Max, sp.Min):
            raise NotPiecewiseLinear
        return reduce(lambda a, b: a if self._holds(a - b) == (head is sp.Max) else b, arguments)

    def where(self, test: fmpq_poly, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
        return then() if self._holds(test) else otherwise()

    def _holds(self, test: fmpq_poly) -> bool:
        if test.degree() > 1:
            raise NotPiecewiseLinear
        if test.degree() == 1:
            self.ties.add(-test[0] / test[1])
        return bool(test(self.point) >= 0)


def _value_at(h: Profile, x: fmpq) -> fmpq:
    return _Near(fmpq_poly([x]), x).evaluate(h.value[0])[0]


@lru_cache(maxsize=256)
def hinges(h: Profile) -> Hinges:
    """h as a sum of ReLUs. Raises `NotPiecewiseLinear` unless it is one at every real number."""
    places: list[fmpq] = []
    while True:
        limits.require("CELL_NEURONS", len(places), "Places where an activation changes its formula")
        inside = [places[0] - 1, *((s + t) / 2 for s, t in pairwise(places)), places[-1] + 1] if places else [fmpq(0)]
        backends = [_Near(fmpq_poly([0, 1]), point) for point in inside]
        lines = [backend.evaluate(h.value[0]) for backend in backends]
        found = sorted(set(places).union(*(backend.ties for backend in backends)))
        if found == places:
            break
        places = found
    joints = list(zip(places, pairwise(lines), strict=True))
    if any(line.degree() > 1 for line in lines) or not all(f(t) == _value_at(h, t) == g(t) for t, (f, g) in joints):
        raise NotPiecewiseLinear
    return Hinges(lines[0][0], lines[0][1], tuple((t, g[1] - f[1]) for t, (f, g) in joints if f != g))
