"""Writes a piecewise linear network as a list of ReLU neurons, which is how a certificate states it."""

from __future__ import annotations

from typing import Any

from flint import fmpq, fmpq_mat

from exactquiver import limits
from exactquiver.arithmetic import EXACT, Matrix
from exactquiver.check.cells.pieces import Hinges, NotPiecewiseLinear, hinges
from exactquiver.networks import Activation, Network


def statement(a: Network, b: Network) -> dict[str, Any]:
    """Raises `NotPiecewiseLinear` if either isn't, before any limit on their size applies."""
    if a.symbols | b.symbols:
        raise NotPiecewiseLinear
    kinds = [{i: _hinges(h, i in net.parameters.shifts) for i, h in net.activations.items()} for net in (a, b)]
    for net in a, b:
        limits.require("CELL_WEIGHTS", net.weights.parameter_count, "Weights in a network that is split into cells")
    return {"inputs": a.input_width, "networks": [_circuit(a, kinds[0]), _circuit(b, kinds[1])]}


def _hinges(activation: Activation, shifted: bool) -> Hinges:
    if (h := activation.unconjugated()[0].entrywise(shifted)) is None:
        raise NotPiecewiseLinear
    return hinges(h)


def _rational(matrix: Matrix) -> fmpq_mat:
    entries = list(EXACT.convert(matrix).numbers().flat)
    if not all(isinstance(x, fmpq) for x in entries):
        raise NotPiecewiseLinear
    return fmpq_mat(*matrix.shape, entries)


def _circuit(net: Network, kinds: dict[Any, Hinges]) -> dict[str, list[list[str]]]:
    quiver, dims, activations = net.weights.quiver, net.weights.dims, net.activations
    size = 1 + net.input_width + sum(dims[i] * len(h.kinks) for i, h in kinds.items())
    limits.require("CELL_NEURONS", size - 1, "Inputs and neurons in a network that is split into cells")

    def picking(places: Any) -> fmpq_mat:
        rows = fmpq_mat(len(places), size)
        for k, place in enumerate(places):
            rows[k, place] = 1
        return rows

    # A vertex's value has a row for each coordinate, and a column for 1, each input and each neuron.
    values, used = {j: picking([0]) for j in quiver.bias}, 1
    for j in quiver.inputs:
        values[j], used = picking(range(used, used + dims[j])), used + dims[j]
    neurons: list[list[str]] = []
    for i in quiver.targets:
        v = sum((_rational(net.weights.blocks[j, i]) * values[j] for j in quiver.incoming(i)), fmpq_mat(dims[i], size))
        if i in kinds:
            h, ones, change = kinds[i], picking([0] * dims[i]), activations[i].unconjugated()[1]
            z = _rational(change[1]) * v if change else v
            v = ones * h.constant + z * h.slope
            for place, gain in h.kinks:
                neurons += [list(map(str, row[: used + k])) for k, row in enumerate((z - ones * place).tolist())]
                v, used = v + picking(range(used, used + dims[i])) * gain, used + dims[i]
            v = _rational(change[0]) * v if change else v
        values[i] = v
    return {"neurons": neurons, "outputs": [list(map(str, row)) for row in values[quiver.output].tolist()]}
