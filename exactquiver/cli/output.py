"""What the commands share in printing: text that is taken literally, error messages, and JSON."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from exactquiver.errors import printable
from exactquiver.kinds import kind_of, parts_of

if TYPE_CHECKING:
    from rich.console import Console

EXIT_STATUS = {"proved": 0, "supported": 0, "refuted": 1, "undecided": 3}


def console() -> Console:
    """A console on standard output that never reads markup or emoji codes into a string."""
    from rich.console import Console

    class Piped(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError  # rich would exit with 1

    return Piped(markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(*lines: str) -> None:
    """Print on standard output."""
    click.echo("\n".join(map(printable, lines)))


def say_json(value: Any) -> None:
    click.echo(json.dumps(jsonable(value), indent=2))


def complain(message: str) -> None:
    """Print an error as one line on standard error, if that is still open."""
    with suppress(OSError):
        click.echo(printable(f"Error: {message}{'' if message.endswith(('.', '?')) else '.'}"), err=True)


def jsonable(value: Any) -> Any:
    """A verdict, a witness or any part of one, as plain JSON values. Exact numbers become text, so none is rounded.

    >>> import sympy as sp
    >>> jsonable({"x": sp.Matrix([[1, sp.Rational(1, 3)]]), "layer": 2})
    {'x': [['1', '1/3']], 'layer': 2}
    """
    import numpy as np

    from exactquiver.expressions import text

    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | str):
        return value
    if (isinstance(value, int) and abs(value) <= 2**53) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if kind_of(value):
        return jsonable(parts_of(value))
    if isinstance(value, Mapping):
        return {text(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    if hasattr(value, "tolist"):
        return jsonable(value.tolist())
    if hasattr(value, "layers"):
        return jsonable(value.layers)
    return text(value)
