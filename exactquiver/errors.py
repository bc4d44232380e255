"""The errors that a user can cause."""

from typing import Any


def printable(value: Any) -> str:
    """One line of text with control characters as escapes, so that a name can't move the cursor or start a line."""
    line = str(value)
    return line if line.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)


class Error(Exception):
    """Bad input. The message names the vertex, entry or file, and the remedy."""

    def __str__(self) -> str:
        return printable(super().__str__())


class Undecided(Error):
    """A question had to be answered to go on, and no rigorous method answered it."""


class Diverged(Error):
    """Training left the range of its numbers. `network` is the last with a finite loss, and `losses` lead up to it."""

    network: Any
    losses: tuple[Any, ...]


class LimitError(Undecided):
    """A job is past one of the limits in `exactquiver.limits`."""


def require_type(value: Any, kind: type, role: str) -> None:
    if not isinstance(value, kind):
        hint = " Its weights are .weights." if kind.__name__ == "Representation" and hasattr(value, "weights") else ""
        hint = " from_torch converts a PyTorch module." if hasattr(value, "state_dict") else hint
        hint = " Network(weights, activation) makes one." if type(value).__name__ == "Representation" else hint
        raise Error(f"{role} must be a {kind.__name__}, not a {type(value).__name__}.{hint}")
