"""The decomposition W = Q·R + U (Theorem 4.3), on any neural-adapted quiver."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import sympy as sp

from exactquiver.arithmetic import QR, Matrix, located
from exactquiver.displayed import Typeset
from exactquiver.errors import Error, require_type
from exactquiver.exact import Factor, conditions_of
from exactquiver.guard import guarded
from exactquiver.quivers.basis_change import BasisChange
from exactquiver.quivers.building import split
from exactquiver.quivers.quiver import Edge, Vertex
from exactquiver.quivers.representation import Representation
from exactquiver.quivers.steps import Step, Steps

if TYPE_CHECKING:
    from exactquiver.quivers.morphism import Morphism


@guarded
def decompose(W: Representation, minimal: bool = False) -> Factorisation:
    """Algorithms 1 and 2: orthogonal Q, narrow R and U with W = Q·R + U, where R is the same radial network as W.

    R has the reduced widths of Definition G.15, or if `minimal` the ranks that actually occur.

    >>> W = Representation.from_layers([[[3], [4]], [[1, 2]]], bias=False)
    >>> d = decompose(W)
    >>> d.R.layers, d.Q[1].tolist()
    ((Matrix([[5]]), Matrix([[11/5]])), [[3/5, -4/5], [4/5, 3/5]])
    >>> d.Q @ d.R.padded(W.dims) + d.U == W
    True
    """
    require_type(W, Representation, "what is decomposed")
    quiver, dims = W.quiver, W.dims
    factors: dict[Vertex, QR] = {}
    alpha: dict[Vertex, Matrix] = {}  # Q_i·inc_i
    frame: dict[Vertex, Matrix] = {}
    R: dict[Edge, Matrix] = {}
    with W.system.working():
        for i in quiver.hidden:
            with located(f"vertex {i!r}"):
                V = restriction(W, i, alpha)
                factors[i] = V.qr(minimal, partial(restriction, W, i, frame), partial(_sizes, W, i, alpha, factors))
            alpha[i], frame[i], dims[i] = factors[i].alpha, factors[i].frame, factors[i].alpha.shape[1]
            R |= split(factors[i].R, quiver, i, dims)
        R |= split(restriction(W, quiver.output, alpha), quiver, quiver.output, dims)
    if not all(block.finite() for block in R.values()):
        raise Error('the compressed weights are too large for float64. Use to("mp", digits=30).')
    assumed = [factor for found in factors.values() for factor in found.assumed]
    return Factorisation(W, Representation.of(quiver, R, dims, W.system), alpha, frame, assumed)


def restriction(W: Representation, vertex: Vertex, alpha: Mapping[Vertex, Matrix]) -> Matrix:
    """W_i·blockdiag(α_j), where α is the identity at any vertex that is not given."""
    blocks = ((j, W.blocks[j, vertex]) for j in W.quiver.incoming(vertex))
    return W.system.join([block.restricted(alpha[j]) if j in alpha else block for j, block in blocks], 1)


def _sizes(W: Representation, i: Vertex, alpha: Mapping[Vertex, Matrix], factors: Mapping[Vertex, QR]) -> Matrix:
    """The size of the terms that form each entry of a rounded `restriction`."""
    blocks = [
        W.blocks[j, i].term_sizes(restriction(W, j, alpha), factors[j]) if j in alpha else W.blocks[j, i].term_sizes()
        for j in W.quiver.incoming(i)
    ]
    return W.system.join(blocks, 1)


class Decomposition(Typeset):
    """Q, R and U such that W = Q·R + U is claimed. `check.decomposition` decides whether it holds.

    Q is a `BasisChange`, or a dictionary of matrices by hidden vertex. R and U are representations.
    """

    def __init__(self, Q: BasisChange | Mapping[Vertex, Any], R: Representation, U: Representation) -> None:
        require_type(R, Representation, "R")
        require_type(U, Representation, "U")
        self._parts = Q if isinstance(Q, BasisChange) else BasisChange(Q), R, U

    @property
    def Q(self) -> BasisChange:
        """A square orthogonal matrix at each hidden vertex."""
        return self._parts[0]

    @property
    def R(self) -> Representation:
        """The compressed weights."""
        return self._parts[1]

    @property
    def U(self) -> Representation:
        """The correction term: the part of W that no input reaches."""
        return self._parts[2]

    @property
    def conditions(self) -> tuple[sp.Expr, ...]:
        """The expressions that were assumed not to be zero."""
        return ()

    @property
    def steps(self) -> Steps:
        """Algorithm 1 vertex by vertex, each step with its `vertex`, `V`, `Q`, `R` and `U`."""
        raise Error("these factors were given or substituted, so no sweep made them. Use decompose(W).steps.")

    @property
    def morphism(self) -> Morphism:
        """The isometric morphism Q·inc from R to W (Remark I.13)."""
        from exactquiver.quivers.morphism import Morphism

        W, dims = self.Q @ self.R.padded(self.U.dims) + self.U, self.R.dims
        return Morphism.of(self.R, W, {i: Q[:, : dims[i]] for i, (Q, _) in self.Q.pairs.items()}).validated()

    def subs(self, values: Mapping[Any, Any]) -> Decomposition:
        """Q, R and U with values for some symbols. Where that makes a factor undefined, decompose W.subs(values)."""
        return Decomposition(self.Q.subs(values), self.R.subs(values), self.U.subs(values))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Decomposition):
            return NotImplemented
        return self.R == other.R and self.Q == other.Q and self.U == other.U

    def __hash__(self) -> int:
        return hash(self.R)


class Factorisation(Decomposition):
    """The decomposition that belongs to isometries `alpha` from R to W (Definition I.4).

    Q's remaining columns and U are computed when first asked for, so compression needs no n×n matrix.
    """

    def __init__(
        self,
        W: Representation,
        R: Representation,
        alpha: Mapping[Vertex, Matrix],
        frame: Mapping[Vertex, Matrix],
        assumed: Sequence[Factor] = (),
    ) -> None:
        self._W, self._R, self._frame = W, R, frame
        self.alpha, self.assumed = alpha, assumed
        self._complements: dict[Vertex, tuple[Matrix, Sequence[Factor]]] = {}

    @guarded
    def _complement(self, vertex: Vertex) -> tuple[Matrix, Sequence[Factor]]:
        if vertex not in self._complements:
            self._complements[vertex] = self._frame[vertex].complement()
        return self._complements[vertex]

    def _unreached(self, j: Vertex, i: Vertex, block: Matrix) -> Matrix:
        if j not in self.alpha:
            return block.arithmetic.zeros(*block.shape)
        return block.off(self.alpha[j], lambda: self._complement(j)[0])

    @guarded
    def factored(self, vertex: Vertex) -> Matrix:
        """The V_i that the sweep factored. It comes from the sweep's own α, since keeping it would copy the weights."""
        return restriction(self._W, vertex, self.alpha)

    @guarded
    def square(self, vertex: Vertex) -> Matrix:
        """Q_i, which is the identity at the output."""
        if vertex not in self.alpha:
            return self._W.system.identity(self._W.dims[vertex])
        return self._W.system.join([self.alpha[vertex], self._complement(vertex)[0]], 1)

    @guarded
    def correction(self, vertex: Vertex) -> Matrix:
        """U_i, without the rest of U."""
        sources = self._W.quiver.incoming(vertex)
        return self._W.system.join([self._unreached(j, vertex, self._W.blocks[j, vertex]) for j in sources], 1)

    @cached_property
    def _Q(self) -> BasisChange:
        return BasisChange.of({i: (Q := self.square(i), Q.T) for i in self.alpha}, self._W.system)

    @cached_property
    def _U(self) -> Representation:
        return self._W.mapped(self._unreached)

    @property
    def W(self) -> Representation:
        """The weights that were decomposed."""
        return self._W

    @property
    def steps(self) -> Steps:
        return Steps(tuple(Step(self, vertex) for vertex in self._W.quiver.targets))

    @property
    def Q(self) -> BasisChange:
        return self._Q

    @property
    def R(self) -> Representation:
        return self._R

    @property
    def U(self) -> Representation:
        return self._U

    @property
    def conditions(self) -> tuple[sp.Expr, ...]:
        if not self._W.symbols:
            return ()
        return conditions_of([*self.assumed, *(f for i in self.alpha for f in self._complement(i)[1])])

    @property
    def morphism(self) -> Morphism:
        from exactquiver.quivers.morphism import Morphism

        return Morphism.of(self._R, self._W, self.alpha)
