"""How far steps of descent move what gradient flow conserves."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from exactquiver.arithmetic import read_count
from exactquiver.errors import Error
from exactquiver.guard import guarded
from exactquiver.networks import Network
from exactquiver.plot import canvas
from exactquiver.symmetry import laws_of
from exactquiver.training import Loss, train

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_POINTS = 40


@guarded
def drift(net: Network, loss: Loss, rate: Any, steps: int, ax: Axes | None = None) -> Axes:
    """How far each law of `eq.conserved` is from its first value under plain descent, in the Frobenius norm.

    >>> import exactquiver as eq
    >>> net = eq.Network(eq.Representation.initial((1, 3, 1)), eq.Pointwise("relu"))
    >>> [line.get_label() for line in drift(net, Loss([[1]], [[2]]), rate="1/100", steps=5).lines]
    ['vertex 1, balance of each neuron']
    """
    nets = [canvas.in_floats(net)]
    steps = read_count(steps, "the number of steps", 1)
    if not (laws := tuple(laws_of(net))):
        raise Error("no conservation law is known for this network, so there is nothing to draw.")
    marks = sorted({steps * k // _POINTS for k in range(_POINTS + 1)})
    for start, end in pairwise(marks):
        nets.append(train(nets[-1], loss, rate, end - start, method="plain").network)
    ax = canvas.axes_or_new(ax)
    for law in laws:
        values = np.array([law.at(each) for each in nets], float)
        label = canvas.as_text(f"vertex {law.vertex}, {law.meaning}")
        ax.plot(marks, np.linalg.norm(values - values[0], axis=(1, 2)), label=label, **canvas.next_style(ax))
    ax.locator_params(axis="x", integer=True)
    return canvas.finish(ax, "step", "drift")
