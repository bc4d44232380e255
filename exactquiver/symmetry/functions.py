"""The dimension of the set of functions that an architecture computes."""

from __future__ import annotations

from dataclasses import dataclass

from exactquiver.display import Boxed, Document, Paragraph, Row, Section
from exactquiver.guard import guarded
from exactquiver.networks import Network
from exactquiver.quivers import Vertex
from exactquiver.symmetry.fields import Fields, require_small, size
from exactquiver.symmetry.freedom import freedom
from exactquiver.symmetry.orbits import Directions
from exactquiver.verdict import Verdict


@dataclass(frozen=True, repr=False)
class FunctionDimension(Boxed):
    """The dimension lies between `lower` and `upper`, both proved. The `verdict` is on its being `value`.

    `parameters` counts the weights and shifts, and `derivation` is the reason for the upper bound.
    """

    lower: int
    upper: int
    parameters: int
    derivation: str
    verdict: Verdict

    @property
    def value(self) -> int:
        """The lower bound, which is the dimension if the verdict holds."""
        return self.lower

    def document(self) -> Document:
        value = str(self.lower) if self.lower == self.upper else f"between {self.lower} and {self.upper}"
        head = Paragraph(f"Dimension of the set of functions: {value}, from {self.parameters} parameters")
        return Section(head, [Row("upper bound", self.derivation), self.verdict.document()])


def _narrowest(net: Network) -> dict[Vertex, int]:
    """Widths that compute the same functions: the reduced ones, where the activation commutes with isometries."""
    quiver, dims = net.weights.quiver, dict(net.weights.dims)
    for i in quiver.hidden:
        if freedom(net, i).rotates:
            dims[i] = min(dims[i], sum(dims[j] for j in quiver.incoming(i)))
    return dims


def _upper_bound(net: Network, narrow: dict[Vertex, int]) -> tuple[int, str]:
    directions, quiver = Directions(net, narrow), net.weights.quiver
    orbit = directions.rank(directions.orbit())
    compressed = " after compression" * (narrow != net.weights.dims)
    bounds = [(directions.count - orbit, f"{directions.count} parameters{compressed}, less {orbit} along an orbit")]
    if all(freedom(net, i).linear for i in net.activations):
        affine = net.output_width * (net.input_width + bool(quiver.bias))
        bounds.append((affine, f"the {'affine' if quiver.bias else 'linear'} maps have dimension {affine}"))
    return min(bounds, key=lambda bound: bound[0])


@guarded
def dimension(net: Network) -> FunctionDimension:
    """The dimension of the set of functions that the network computes as its weights and shifts vary.

    If an activation has branches, as ReLU does, it is that of the functions near the network's own weights.

    >>> import exactquiver as eq
    >>> found = dimension(eq.Network(eq.Representation.random((1, 6, 7, 1)), eq.Radial("r + r^3 + r^7")))
    >>> found.value, found.parameters, found.verdict.status
    (13, 69, 'proved')
    """
    require_small(net)
    narrow = _narrowest(net)
    upper, derivation = _upper_bound(net, narrow)
    fields = Fields(net, narrow)
    lower = fields.rank(upper)
    found = f"the gradients have rank at least {lower} {fields.method}"
    if lower > upper:
        raise AssertionError(f"{found}, which is above the upper bound {upper}")
    if lower == upper:
        verdict = Verdict("proved", "instance", f"{found}, and that meets the upper bound{fields.reach}")
    else:
        verdict = Verdict("undecided", "instance", f"{found}, but the upper bound is {upper}{fields.reach}")
    return FunctionDimension(lower, upper, size(net, net.weights.dims), derivation, verdict)
