"""An activation as a curve, and as a map of the plane."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import sympy as sp

from exactquiver.errors import Error
from exactquiver.exact import ZERO, X
from exactquiver.guard import guarded
from exactquiver.networks import Activation, Network, Pointwise
from exactquiver.plot import canvas
from exactquiver.plot.tracing import read_float, read_interval, trace, values
from exactquiver.quivers import Representation

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@guarded
def activation(activation: Activation, ax: Axes | None = None, shift: Any = None, interval: Any = None) -> Axes:
    """The curve r ↦ h(r - t) of a radial activation with the shift t, or x ↦ h(x) of a pointwise one.

    >>> from exactquiver import Radial
    >>> activation(Radial("step_relu")).get_xlabel()
    'radius r'
    """
    t, curve = _read_shift(activation, shift), activation.curve(ZERO)
    if interval is None:
        interval = (0, 3 + max(t, 0)) if curve.radial else (-3, 3)
    h = Pointwise(sp.Lambda(X, curve.profile.expression))
    net = canvas.in_floats(Network(Representation.from_layers([[[-t, 1]]], arithmetic="exact"), {}, output=h))
    r, heights = trace(net, read_interval(interval))
    ax = canvas.axes_or_new(ax)
    ax.plot(r, heights[:, 0], label=_label(activation, shift), **canvas.next_style(ax))
    return (
        canvas.finish(ax, "radius r", "h(r − t)" if t else "h(r)") if curve.radial else canvas.finish(ax, "x", "h(x)")
    )


@guarded
def activation_map(activation: Activation, ax: Axes | None = None, shift: Any = None, interval: Any = (-2, 2)) -> Axes:
    """A square grid in grey, and in colour its image under the activation of a vertex of width 2.

    A dot marks the image of the origin.

    >>> from exactquiver import Radial
    >>> activation_map(Radial("squash")).get_title()
    'radial squash'
    """
    t, (start, end) = _read_shift(activation, shift), read_interval(interval)
    shifts = {1: sp.Rational(t)} if activation.takes_shift else None
    identity = Representation.from_layers([sp.eye(2)], bias=False)
    net = canvas.in_floats(Network(identity, {}, output=activation, shifts=shifts))
    ax = canvas.axes_or_new(ax, (4.6, 4.6))
    for along, colour in (np.array([1, 0]), canvas.BLUE), (np.array([0, 1]), canvas.ORANGE):
        for offset in np.outer(np.linspace(start, end, 17), 1 - along):
            ax.plot(*(np.outer([start, end], along) + offset).T, color=canvas.GREY, linewidth=0.5, zorder=1, gid="grid")
            image = trace(net, (start, end), along, offset)[1]
            ax.plot(*image.T, color=colour, linewidth=1.2, gid="image")
    x, y = values(net, np.zeros((1, 2))).T
    ax.scatter(x, y, s=16, color=canvas.INK, zorder=3, gid="origin")
    ax.set_aspect("equal")
    ax.set_title(_label(activation, shift))
    ax.locator_params(nbins=5)
    ax.spines[:].set_visible(False)
    return ax


def _read_shift(activation: Any, shift: Any) -> float:
    if not isinstance(activation, Activation):
        raise Error(f'the activation must be such as Radial("squash") or Pointwise("relu"), not {activation!r}.')
    if shift is not None and not activation.takes_shift:
        raise Error("only a radial activation has a shift.")
    return 0.0 if shift is None else read_float(shift, "the shift")


def _label(activation: Activation, shift: Any) -> str:
    name = activation.written().title
    return canvas.as_text(name if shift is None else f"{name}, t = {shift}")
