"""Writing the JSON network file, with a matrix row on each line."""

import json
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import sympy as sp

from exactquiver.arithmetic import located
from exactquiver.errors import Error
from exactquiver.expressions import declared_assumptions, is_symbol_name, text
from exactquiver.files.json_reader import FORMAT, MISSING, VERSION, read
from exactquiver.networks import Activation, Network
from exactquiver.quivers import Edge, Quiver, Representation, Vertex


def write(value: Network | Representation, path: Path) -> None:
    """Write a JSON file, and check that it reads back as `value`."""
    writer = Writer(value)
    path.write_text(_layout(writer.document()) + "\n", encoding="utf-8", errors="backslashreplace")
    require_same(writer.value, lambda: read(path))


def require_same(value: Network | Representation, read_back: Callable[[], Network | Representation]) -> None:
    try:
        same = read_back() == value
    except Error as error:
        raise type(error)(f"the file would not load again, so use pickle for this value. {error}") from None
    if not same:
        raise Error("it has a constant or a formula that a file can't spell, so use pickle for this value.")


def _layout(value: Any, indent: str = "") -> str:
    """JSON in which a list of numbers, or an object with no matrix in it, takes one line."""
    inner = indent + "  "
    if isinstance(value, list) and (list in (kinds := set(map(type, value))) or dict in kinds):
        return "[\n" + ",\n".join(inner + _layout(item, inner) for item in value) + f"\n{indent}]"
    if isinstance(value, dict) and any(isinstance(item, list | dict) for item in value.values()):
        lines = (f"{inner}{_layout(key)}: {_layout(item, inner)}" for key, item in value.items())
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    return json.dumps(value, ensure_ascii=False)


def _aliases(symbols: frozenset[Any]) -> dict[Any, str]:
    """The name of each symbol in the file's formulas: its own, unless the parser would misread that."""
    counts = Counter(symbol.name for symbol in symbols)
    fresh = (name for k in range(1, 2 * len(symbols) + 1) if (name := f"s{k}") not in counts)
    return {
        symbol: symbol.name if is_symbol_name(symbol.name) and counts[symbol.name] == 1 else next(fresh)
        for symbol in sorted(symbols, key=lambda symbol: (symbol.name, getattr(symbol, "dummy_index", 0)))
    }


def _declaration(symbol: Any, alias: str) -> dict[str, Any]:
    declaration = {} if alias == symbol.name else {"name": symbol.name}
    if isinstance(symbol, sp.FunctionClass):
        return declaration | {"function": True} | declared_assumptions(symbol)
    if isinstance(symbol, sp.Dummy):
        declaration["dummy"] = str(symbol.dummy_index)
    return declaration | declared_assumptions(symbol)


def _require_labels(quiver: Quiver) -> None:
    counts = Counter(map(str, quiver.vertices))
    for vertex in quiver.vertices:
        if not isinstance(vertex, int | str) or isinstance(vertex, bool) or counts[str(vertex)] > 1:
            raise Error(
                f"in a file, vertices are whole numbers or texts that are spelt differently. Rename {vertex!r}."
            )


class Writer:
    def __init__(self, value: Network | Representation) -> None:
        self.value = value
        self.weights = value.weights if isinstance(value, Network) else value
        self.names = _aliases(value.symbols)

    def document(self) -> dict[str, Any]:
        document = {"format": FORMAT, "version": VERSION, "arithmetic": self.weights.arithmetic}
        document |= self.weights.system.header()
        declared = {alias: s for s, alias in self.names.items() if s != sp.Symbol(alias, real=True)}
        if declared:
            document["symbols"] = {alias: _declaration(symbol, alias) for alias, symbol in declared.items()}
        if isinstance(self.value, Network):
            document |= self.activations(self.value)
        document |= self.matrices()
        if scales := self.weights.scales:
            edges = self.weights.quiver.edges
            document["scales"] = [list(map(self.number, scales[edge])) if edge in scales else None for edge in edges]
        return document

    def matrices(self) -> dict[str, Any]:
        weights, quiver = self.weights, self.weights.quiver
        if all(weights.widths) and quiver == Quiver.chain(len(quiver.targets), bool(quiver.bias)):
            return {"bias": bool(quiver.bias), "layers": list(map(self.matrix, weights.layers))}
        return self.general()

    def general(self) -> dict[str, Any]:
        weights, quiver = self.weights, self.weights.quiver
        _require_labels(quiver)
        return {
            "bias": list(quiver.bias),
            "widths": {str(vertex): width for vertex, width in weights.dims.items() if vertex not in quiver.bias},
            "edges": [{"from": j, "to": i, "matrix": self.edge((j, i))} for j, i in quiver.edges],
        }

    def edge(self, edge: Edge) -> Any:
        return self.matrix(self.weights[edge])

    def shift(self, vertex: Vertex, value: Any) -> Any:
        return self.number(value)

    def activations(self, network: Network) -> dict[str, Any]:
        hidden = {vertex: self.activation(vertex, a) for vertex, a in network.activations.items()}
        output = hidden.pop(self.weights.quiver.output, None)
        first = next(iter(hidden.values()), None)
        if first and all(item == first for item in hidden.values()):
            part: dict[str, Any] = {"activation": first}
        else:
            part = {"activations": {str(vertex): item for vertex, item in hidden.items()}}
        if output:
            part["output"] = output
        if network.shifts:
            part["shifts"] = {str(vertex): self.shift(vertex, shift) for vertex, shift in network.shifts.items()}
        return part

    def activation(self, vertex: Vertex, activation: Activation) -> dict[str, str]:
        with located(f"the activation at vertex {vertex!r}"):
            return activation.stored(self.names)

    def matrix(self, matrix: Any) -> list[list[Any]]:
        if isinstance(matrix, np.ndarray):
            return matrix.tolist()
        return [list(map(self.number, row)) for row in matrix.tolist()]

    def number(self, value: Any) -> int | float | str:
        return self.weights.system.encoded(value, self.formula)

    def formula(self, value: Any) -> str:
        formula = text(value, self.names)
        return f"({formula})" if formula.lower() in MISSING else formula
