"""The real curves of the Hesse pencil, with their Waring ranks."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import sympy as sp

from exactquiver import examples, limits
from exactquiver.arithmetic import is_list
from exactquiver.errors import Error
from exactquiver.plot import canvas
from exactquiver.plot.tracing import read_float
from exactquiver.polynomial import Field, waring_rank

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_REACH = 4.5


def _rank(form: sp.Expr, field: Field) -> str:
    rank = waring_rank(form, field=field)
    return str(rank.upper) if rank.lower == rank.upper else f"{rank.lower} to {rank.upper}"


def hesse(parameters: Any = (-5, -3, 0, 2, 6), axes: Any = None) -> tuple[Axes, ...]:
    """For each rational λ, the curve x³ + y³ + z³ + λxyz = 0 in the plane z = 1, under its real and complex rank.

    >>> [ax.get_title() for ax in hesse([-3, 0])]
    ['λ = −3\\nreal rank 5, complex 4', 'λ = 0\\nreal rank 3, complex 3']
    """
    parameters = parameters if is_list(parameters) else [parameters]
    if not canvas.length(parameters):
        raise Error("give one or more values of λ, such as (-3, 0, 6).")
    limits.require("PLOTTED_CURVES", canvas.length(parameters), "Curves in a plot")
    x, y, z = sp.symbols("x y z", real=True)
    forms = [examples.hesse(parameter) for parameter in parameters]
    values = [form.coeff(x * y * z) for form in forms]
    if not all(value.is_Rational for value in values):
        raise Error('each λ of a plot is a rational number, such as -3 or "1/2".')
    numbers = [read_float(value, "λ") for value in values]
    panels = canvas.panels(axes, len(forms), (2.4 * len(forms), 2.9), sharey=True)
    X, Y = np.meshgrid(*[np.linspace(-_REACH, _REACH, 400)] * 2)
    for ax, form, value, number in zip(panels, forms, values, numbers, strict=True):
        ax.contour(X, Y, X**3 + Y**3 + 1 + number * X * Y, [0], colors=canvas.BLUE, linewidths=2.2)
        if value == -3:  # two complex lines meet in a real point, where the sign doesn't change
            ax.plot(1, 1, "o", color=canvas.BLUE)
        ranks = f"real rank {_rank(form, 'real')}, complex {_rank(form, 'complex')}"
        ax.set_title(f"λ = {value}\n{ranks}".replace("-", "−"), fontsize="medium")
        ax.set_aspect("equal")
        ax.set(xticks=range(-4, 5, 2), yticks=range(-4, 5, 2))
        canvas.finish(ax, "x", "y" * (ax is panels[0]))
    return panels
