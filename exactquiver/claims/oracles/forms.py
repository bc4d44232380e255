"""The library's polynomial networks beside the reference's, and beside answers that the claims or others derive."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import prod
from typing import Literal

import numpy as np
import sympy as sp

from exactquiver import polynomial as pn
from exactquiver.claims.oracles.comparing import Pairs, record
from exactquiver.claims.reference import polynomials
from exactquiver.claims.reference.networks import Array
from exactquiver.claims.working import Working

Shape = tuple[tuple[int, ...], tuple[int, ...]]
"""Widths, and a degree for each hidden layer."""


def _name(shape: Shape) -> str:
    widths, degrees = (",".join(map(str, part)) for part in shape)
    return f"({widths}) at degree {degrees}"


def _whole(*shape: int) -> Array:
    return np.random.default_rng(shape).choice([-7, -5, -3, -2, 2, 3, 4, 6], shape).astype(object)


def _values(widths: tuple[int, ...], degrees: tuple[int, ...]) -> Pairs:
    architecture, X = pn.Architecture(widths, degrees), _whole(widths[0], 4)
    layers = [_whole(n, m) + k for k, (m, n) in enumerate(pairwise(widths))]
    given, order = [A.tolist() for A in layers], polynomials.monomials(widths[0], prod(degrees))
    expected, powers = polynomials.outputs(layers, degrees, X), np.array([(X.T**e).prod(1) for e in order])
    yield "the monomials", architecture.monomials, order
    yield "the outputs", architecture.network(given)(X.T.tolist()).T, expected
    yield "the coefficients", np.array(architecture.weight_map(given)) @ powers, expected
    xs = sp.symbols(f"v:{widths[0]}", real=True)
    forms = architecture.forms(given, xs)
    yield "the forms", [[f.xreplace(dict(zip(xs, x, strict=True))) for x in X.T] for f in forms], expected
    for k, n in enumerate(widths[1:-1], 1):
        for W in architecture.scaled(given, k, [*range(2, n + 2)]), architecture.permuted(given, k, [*range(1, n), 0]):
            moved = list(map(np.array, W.layers))
            yield "the symmetries", polynomials.outputs(moved, degrees, X), expected
            yield "the symmetries", bool((moved[k] == layers[k]).all()), False


def values(work: Working, *shapes: Shape) -> None:
    for shape in shapes:
        record(work, f"The forms at whole numbers, against the reference: {_name(shape)}", _values(*shape))


def _dimensions(widths: tuple[int, ...], degrees: tuple[int, ...]) -> Pairs:
    architecture, rank = pn.Architecture(widths, degrees), polynomials.dimension(widths, degrees)
    ambient = widths[-1] * len(polynomials.monomials(widths[0], prod(degrees)))
    free = sum(m * n for m, n in pairwise(widths)) - sum(widths[1:-1])
    found = architecture.dimension()
    yield "the dimension", [found.lower, found.upper, found.value, found.expected - found.defect], [rank] * 4
    yield "the ambient dimension", [architecture.ambient_dimension, found.ambient], [ambient] * 2
    yield "the expected dimension", [architecture.expected_dimension, found.expected], [min(ambient, free)] * 2
    yield "whether it is identifiable", bool(architecture.is_identifiable()), rank == free
    yield "whether it fills", architecture.is_filling().status, "proved" if rank == ambient else "refuted"


def dimensions(work: Working, *shapes: Shape) -> None:
    for shape in shapes:
        record(work, f"The dimension, against the reference's numerical rank: {_name(shape)}", _dimensions(*shape))


def members(work: Working, shape: Shape, places: Mapping[str, Literal["in M", "in V only", "outside V"]]) -> None:
    """The library's tests of membership, on forms whose place follows from the claim."""
    architecture, variables = pn.Architecture(*shape), ["x", "y", "z"][: shape[0][0]]

    def pairs() -> Pairs:
        for form, place in places.items():
            found = [bool(test(form, variables)) for test in (architecture.in_manifold, architecture.in_variety)]
            yield "what lies in M and in V", found, [place == "in M", place != "outside V"]

    record(work, f"The tests of membership agree with this, on {len(places)} forms at {_name(shape)}", pairs())


def ranks(work: Working, source: str, known: Mapping[str, Sequence[int]]) -> None:
    """The library's real and complex ranks, on forms whose ranks are known from `source`."""
    pairs = (
        ("the real and complex ranks", [pn.waring_rank(form, "real").value, pn.waring_rank(form, "complex").value], two)
        for form, two in known.items()
    )
    record(work, f"The ranks of {len(known)} other forms, against {source}", pairs)
