"""Which matrices a value shows, and where they are ruled. Only what takes no time is computed for the purpose."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import sympy as sp

from exactquiver.arithmetic import Matrix
from exactquiver.display.entries import ENTRY, Uncomputed, are_light, entry, shortened
from exactquiver.errors import Error
from exactquiver.networks import Network
from exactquiver.quivers import Decomposition, Factorisation, Representation, Step, Vertex
from exactquiver.training import Run


class Ruled(NamedTuple):
    """Matrices side by side, with a rule before some rows and columns."""

    blocks: list[Any]
    rows: tuple[int, ...] = ()
    columns: tuple[int, ...] = ()


def _changes(W: Representation, vertex: Vertex, reduced: Mapping[Vertex, int]) -> tuple[int, ...]:
    """The columns of a layer at which the coordinates that inputs reach give way to the others, or the reverse."""
    dims, start, ends = W.dims, 0, set[int]()
    for j in W.quiver.incoming(vertex):
        ends ^= {start + reduced[j]}
        start += dims[j]
        ends ^= {start}
    return tuple(sorted(ends))


def layer(W: Representation, vertex: Vertex, reduced: Mapping[Vertex, int] | None = None) -> Ruled:
    """A layer, and for `reduced` widths the rules around the blocks that vanish in the interpolating space."""
    blocks = [W.blocks[j, vertex] for j in W.quiver.incoming(vertex)]
    return Ruled(blocks) if reduced is None else Ruled(blocks, (reduced[vertex],), _changes(W, vertex, reduced))


def _is_light(d: Factorisation, vertex: Vertex) -> bool:
    near = [vertex, *d.W.quiver.incoming(vertex)]
    return are_light([*layer(d.W, vertex).blocks, *(d.alpha[j] for j in near if j in d.alpha)])


def worked(step: Step) -> dict[str, Ruled]:
    """V, Q, R and U at a vertex, by letter. The output has no Q."""
    d, i = step.decomposition, step.vertex
    n, m, sources, light = d.W.dims, d.R.dims, d.W.quiver.incoming(i), _is_light(d, i)

    def attempted(compute: Callable[[Vertex], Matrix], columns: int) -> list[Any]:
        with suppress(Error):
            if light:
                return [compute(i)]
        return [Uncomputed((n[i], columns))]

    moved = any(j in d.alpha for j in sources)
    V = Ruled(attempted(d.factored, sum(m[j] for j in sources))) if moved else layer(d.W, i)
    Q = {"Q": Ruled(attempted(d.square, n[i]), (), (m[i],))} if i in d.alpha else {}
    U = Ruled(attempted(d.correction, sum(n[j] for j in sources)))
    return {"V": V, **Q, "R": layer(d.R, i), "U": U}


def factors(d: Decomposition, vertex: Vertex) -> dict[str, Ruled]:
    """Q, R and U at a vertex, by letter."""
    if isinstance(d, Factorisation):
        return {letter: ruled for letter, ruled in worked(Step(d, vertex)).items() if letter != "V"}
    Q = {"Q": Ruled([d.Q.pairs[vertex][0]], (), (d.R.dims[vertex],))} if vertex in d.Q.pairs else {}
    return {**Q, "R": layer(d.R, vertex), **({"U": layer(d.U, vertex)} if vertex in d.U.quiver.targets else {})}


def vanishes(d: Decomposition, vertex: Vertex) -> bool:
    """Whether U is zero at a vertex because the inputs reach all of each source."""
    if not isinstance(d, Factorisation):
        return False
    return all(d.alpha[j].shape[0] == d.alpha[j].shape[1] for j in d.W.quiver.incoming(vertex) if j in d.alpha)


def conditions(d: Decomposition) -> tuple[Any, ...] | None:
    """What a decomposition assumes not to be zero, or None if finding that out may take long."""
    with suppress(Error):
        if not isinstance(d, Factorisation) or not d.W.symbols or all(_is_light(d, i) for i in d.alpha):
            return d.conditions
    return None


def shifts(net: Network) -> dict[Vertex, Any]:
    """A network's shifts, `shortened`."""
    return {vertex: entry(shift) for vertex, shift in net.parameters.shifts.items()}


def losses(run: Run) -> dict[int, Any]:
    """The first few losses of a run and the last, `shortened`, by number of steps."""
    count = len(run.losses)
    return {k: shortened(run.losses[k], ENTRY) for k in (range(count) if count <= 5 else (0, 1, 2, count - 1))}


def comparison(condition: Any) -> tuple[Any, str]:
    """What a condition compares with 0, and how. A step that is not zero stands for an inequality."""
    if isinstance(condition, sp.Heaviside):
        return condition.args[0], "≥" if condition.args[1] else ">"
    return condition, "≠"
