"""The `$...$` spans that mark the formulas in a claim's prose. The package's docstring gives their notation."""

import re

from exactquiver.display import Document, Formula, is_formula

SPAN = re.compile(r"\$([^$]*[^$\s])\$(?!\d)")  # in "$5 or $6" the signs are prices

_OPERAND = r"\b(?:[A-Z]|alpha|eta|kappa|\d+)\b(?:'|\^-1)?"
_BARE = re.compile(rf"(?!A [a-z]){_OPERAND}(?:(?:\*| [-+=] ){_OPERAND})*")


def prose(text: str) -> Document:
    """Prose as a document, with each span as a formula. A span that is not in the notation stays as typed."""
    parts = enumerate(SPAN.split(text))
    return [part if k % 2 == 0 else Formula(part) if is_formula(part) else f"${part}$" for k, part in parts]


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
