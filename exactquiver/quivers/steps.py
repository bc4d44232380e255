"""The QR sweep, vertex by vertex."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from exactquiver.display import Document, Paragraph, Typeset, some
from exactquiver.quivers import documents
from exactquiver.quivers.quiver import Vertex

if TYPE_CHECKING:
    from exactquiver.quivers.morphism import Factorisation


@dataclass(frozen=True, repr=False)
class Step(Typeset):
    """What Algorithm 1 does at one `vertex`, of width n and reduced width m: V = Q·inc·R.

    >>> import exactquiver as eq
    >>> step = eq.decompose(eq.Representation.from_layers([[[3], [4]], [[1, 2]]], bias=False)).steps[0]
    >>> step.vertex, step.R, step.Q[:, :1] * step.R == step.V
    (1, Matrix([[5]]), True)
    """

    decomposition: Factorisation
    vertex: Vertex

    @property
    def V(self) -> Any:
        """The vertex's layer on the subspaces that the inputs reach: n rows, and as many columns as R."""
        return self.decomposition.factored(self.vertex).view()

    @property
    def Q(self) -> Any:
        """The n×n orthogonal factor. At the output it is the identity."""
        return self.decomposition.square(self.vertex).view()

    @property
    def R(self) -> Any:
        """The compressed layer, with m rows."""
        return self.decomposition.R.layer(self.vertex)

    @property
    def U(self) -> Any:
        """The part of the vertex's layer that no input reaches, in that layer's shape."""
        return self.decomposition.correction(self.vertex).view()

    document = documents.step


@dataclass(frozen=True, repr=False)
class Steps(Typeset, Sequence[Step]):
    """A `Step` for each hidden vertex in the order of the sweep, and a last one for the output."""

    steps: tuple[Step, ...]

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, index: Any) -> Any:
        return Steps(self.steps[index]) if isinstance(index, slice) else self.steps[index]

    def document(self) -> Document:
        return some(self.steps, Step.document, Paragraph) or Paragraph("no steps")
