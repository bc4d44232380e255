"""Morphisms of representations (Appendix I)."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import accumulate
from typing import Any

from exactquiver import limits
from exactquiver.arithmetic import Matrix, agree, coarsest
from exactquiver.displayed import Typeset
from exactquiver.errors import Error, require_type
from exactquiver.guard import guarded
from exactquiver.quivers.basis_change import read_by_vertex
from exactquiver.quivers.decomposition import Factorisation
from exactquiver.quivers.quiver import Immutable, Vertex, edge_name
from exactquiver.quivers.representation import Representation


def _require_one_quiver(source: Representation, target: Representation) -> None:
    require_type(source, Representation, "the source")
    require_type(target, Representation, "the target")
    if not source.quiver.same_graph(target.quiver):
        raise Error("a morphism joins representations of one quiver, and these are of two.")


class Morphism(Immutable, Typeset):
    """Matrices α_i with α_i·X = W·α_j on every edge j → i, from the `source` X to the `target` W.

    α is the identity at any vertex that is left out.

    >>> X = Representation.from_layers([[[5]], [[2]]], bias=False)
    >>> W = Representation.from_layers([[[3], [4]], [[2, 1]]], bias=False)
    >>> alpha = Morphism(X, W, {1: [["3/5"], ["4/5"]]})
    >>> alpha.is_isometric(), alpha.factorisation().U.layers[1]
    (True, Matrix([[4/5, -3/5]]))
    """

    source: Representation
    target: Representation
    maps: Mapping[Vertex, Matrix]

    @guarded
    def __init__(self, source: Representation, target: Representation, maps: Mapping[Vertex, Any]) -> None:
        _require_one_quiver(source, target)
        given, system = read_by_vertex(maps, "a morphism")
        for vertex in given:
            source.quiver.require(vertex)
        system = coarsest([system, source.system, target.system])
        self._set(source.converted(system), target.converted(system), {i: system.convert(a) for i, a in given.items()})
        self.validated()

    def _set(self, source: Representation, target: Representation, maps: Mapping[Vertex, Matrix]) -> None:
        self.source, self.target, n, system = source, target, target.dims, source.system
        self.maps = {i: maps[i] if i in maps else system.identity(m) for i, m in source.dims.items()}
        self.maps.update({i: system.zeros(n[i], m) for i, m in source.dims.items() if not m * n[i]})

    @classmethod
    def of(cls, source: Representation, target: Representation, maps: Mapping[Vertex, Matrix]) -> Morphism:
        """A morphism from the library's own matrices, unchecked."""
        result = cls.__new__(cls)
        result._set(source, target, maps)
        return result

    @guarded
    def validated(self) -> Morphism:
        m, n = self.source.dims, self.target.dims
        for i, alpha in self.maps.items():
            if alpha.shape != (n[i], m[i]):
                raise Error(f"a morphism needs a matrix of shape {n[i]}×{m[i]} at vertex {i!r}.")
        for (j, i), X in self.source.blocks.items():
            W = self.target.blocks[j, i]
            if not agree(self.maps[i] @ X, W @ self.maps[j], sizes=[X, W]):
                raise Error(f"this is not a morphism: the square on {edge_name((j, i))} doesn't commute.")
        return self

    def __getitem__(self, vertex: Vertex) -> Any:
        self.source.quiver.require(vertex)
        return self.maps[vertex].view()

    @guarded
    def __matmul__(self, first: Morphism) -> Morphism:
        if not isinstance(first, Morphism):
            return NotImplemented
        if first.target != self.source:
            raise Error("in second @ first, the target of the first morphism must be the source of the second.")
        system = coarsest([self.source.system, first.source.system])
        maps = {i: system.convert(alpha) @ system.convert(first.maps[i]) for i, alpha in self.maps.items()}
        return self.of(first.source.converted(system), self.target.converted(system), maps)

    @guarded
    def _not_isometric_at(self) -> list[Vertex]:
        hidden, identity = self.source.quiver.hidden, self.source.system.identity
        found = {i: alpha.T @ alpha if i in hidden else alpha for i, alpha in self.maps.items()}
        return [i for i, a in found.items() if a.shape[0] != a.shape[1] or not agree(a, identity(a.shape[0]))]

    def is_isometric(self) -> bool:
        """Whether α keeps lengths at the hidden vertices and is the identity at the others (Definition I.1)."""
        return not self._not_isometric_at()

    def factorisation(self) -> Factorisation:
        """An orthogonal factorisation α = Q·inc with its correction term U = W - Q·X (Definition I.4)."""
        for vertex in self._not_isometric_at():
            raise Error(f"only an isometric morphism has an orthogonal factorisation. This one fails at {vertex!r}.")
        alpha = {i: self.maps[i] for i in self.source.quiver.hidden}
        return Factorisation(self.target, self.source, alpha, alpha)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Morphism):
            return NotImplemented
        if (self.source, self.target, self.source.system) != (other.source, other.target, other.source.system):
            return False
        return all(alpha.equals(other.maps[i]) for i, alpha in self.maps.items())

    def __hash__(self) -> int:
        return hash((self.source, self.target))


@guarded
def hom_basis(source: Representation, target: Representation) -> list[Morphism]:
    """A basis of the space of all morphisms. With symbols, it is that for their generic values.

    >>> W = Representation.from_layers([[[1], [0]], [[1, 0]]], bias=False)
    >>> len(hom_basis(W, W))
    2
    """
    _require_one_quiver(source, target)
    system = coarsest([source.system, target.system])
    X, W, m, n = source.converted(system), target.converted(system), source.dims, target.dims
    # The unknowns are the columns of each α_i, one below another.
    starts = dict(zip(m, accumulate((m[i] * n[i] for i in m), initial=0), strict=False))
    unknowns = sum(m[i] * n[i] for i in m)
    size = unknowns * sum(n[i] * m[j] for j, i in X.blocks)
    limits.require("EXACT_ENTRIES", size, "Entries in the equations of a morphism", "Use smaller widths")

    def placed(block: Matrix, start: int) -> Matrix:
        return system.join([system.zeros(block.shape[0], start), block], 1).padded(block.shape[0], unknowns)

    equations = [system.zeros(0, unknowns)]
    for (j, i), A in X.blocks.items():
        identity = system.identity(n[i])
        for c in range(m[j]):
            multiples = [identity[:, :0], *(identity * A[k : k + 1, c : c + 1] for k in range(m[i]))]
            equations.append(
                placed(system.join(multiples, 1), starts[i]) - placed(W.blocks[j, i], starts[j] + c * n[j])
            )
    kernel = system.join(equations, 0).null_space()

    def matrix(i: Vertex, k: int) -> Matrix:
        columns = (kernel[starts[i] + c * n[i] : starts[i] + (c + 1) * n[i], k : k + 1] for c in range(m[i]))
        return system.join([system.zeros(n[i], 0), *columns], 1)

    return [Morphism.of(X, W, {i: matrix(i, k) for i in m}) for k in range(kernel.shape[1])]
