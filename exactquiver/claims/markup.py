"""The `$...$` spans that mark the formulas in a claim's prose. The package's docstring gives their notation."""

import re

from exactquiver.display import Document, Formula

SPAN = re.compile(r"\$([^$]+)\$")

_OPERAND = r"\b(?:[A-Z]|alpha|eta|kappa|\d+)\b(?:'|\^-1)?"
_BARE = re.compile(rf"(?!A [a-z]){_OPERAND}(?:(?:\*| [-+=] ){_OPERAND})*")


def prose(text: str) -> Document:
    """Prose as a document, with each span as a formula."""
    return [Formula(part) if k % 2 else part for k, part in enumerate(SPAN.split(text))]


def plain(text: str) -> str:
    """The prose with no marks.

    >>> plain("Descent starts from $Q^-1*W$.")
    'Descent starts from Q^-1*W.'
    """
    return SPAN.sub(r"\1", text)


def marked(says: str) -> str:
    """What a statement of `prover.paper` says, with its formulas marked.

    >>> marked("A step keeps T = Q^-1*W and alpha")
    'A step keeps $T = Q^-1*W$ and $alpha$'
    """
    return _BARE.sub(r"$\g<0>$", says)
