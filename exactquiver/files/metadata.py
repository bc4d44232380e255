"""The metadata in our files of tensors: the JSON network file, with a tensor's name for each matrix and shift."""

import json
from collections.abc import Mapping
from typing import Any

from exactquiver.arithmetic import FLOAT64, located
from exactquiver.errors import Error
from exactquiver.files.json_reader import Reader, document
from exactquiver.files.json_syntax import expect
from exactquiver.files.json_writer import Writer
from exactquiver.files.tensors import Layout, Tensor, read_parameters
from exactquiver.networks import Network
from exactquiver.quivers import Edge, Quiver, Representation, Vertex


class MetadataReader(Reader):
    def __init__(self, text: str, tensors: Mapping[str, Tensor]) -> None:
        with located("its metadata"):
            super().__init__(document(text))
            if self.system.stored_as != "float64" or "edges" not in self.data:
                raise Error('it needs "edges" and "arithmetic": "float64".')
            self.tensors, self.resolution = tensors, self.system.header().get("resolution", FLOAT64.epsilon)
            quiver, names = self.edges()
            self.layout = Layout(quiver, names, self.by_vertex("shifts", quiver, lambda name: expect(name, str)))

    def matrix(self, rows: Any, where: str) -> Any:
        return expect(rows, str)

    def general(self) -> Representation:
        weights, self._shifts = read_parameters(self.tensors, self.layout, self.resolution)
        self.system = weights.system
        return weights

    def shifts(self, quiver: Quiver) -> dict[Vertex, Any]:
        return self._shifts


class MetadataWriter(Writer):
    def __init__(self, value: Network | Representation, layout: Layout) -> None:
        super().__init__(value)
        self.layout = layout

    def text(self) -> str:
        return json.dumps(self.document())

    def matrices(self) -> dict[str, Any]:
        described = self.general()
        del described["widths"]  # the tensors' shapes give them
        return described

    def edge(self, edge: Edge) -> Any:
        return self.layout.edges[edge]

    def shift(self, vertex: Vertex, value: Any) -> Any:
        return self.layout.shifts[vertex]
