"""The space of all morphisms between two representations."""

from itertools import accumulate

from exactquiver import limits
from exactquiver.arithmetic import Matrix, coarsest
from exactquiver.guard import guarded
from exactquiver.quivers.morphism import Morphism, require_one_quiver
from exactquiver.quivers.quiver import Vertex
from exactquiver.quivers.representation import Representation


@guarded
def hom_basis(source: Representation, target: Representation) -> list[Morphism]:
    """A basis of the space of all morphisms. With symbols, it is that for their generic values.

    >>> W = Representation.from_layers([[[1], [0]], [[1, 0]]], bias=False)
    >>> len(hom_basis(W, W))
    2
    """
    require_one_quiver(source, target)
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
