"""What `exactquiver verify` prints, as the results arrive."""

from collections.abc import Sequence

import click
import rich.text
from rich.console import Console

from exactquiver.claims import SECTIONS, Claim, Result, prose, summary
from exactquiver.display import Document, Item, Paragraph, Styled, Text, readable

_COLOURS = {"proved": "green", "supported": "cyan", "refuted": "magenta", "undecided": "yellow", "alarm": "red"}
_WIDEST = 100  # longer lines are hard to read
_SCOPE = 'The scope "all weights" is at the widths that `exactquiver verify ID` shows, with the working.'


def _paint(style: str, words: str) -> str:
    return click.style(words, fg=_COLOURS.get(style), bold=style in ("strong", "alarm") or None)


class Listing:
    """Prints the results of `claims`, with their steps if `working`, and otherwise under the catalogue's headings."""

    def __init__(self, console: Console, claims: Sequence[Claim], working: bool) -> None:
        self._console, self._id_width = console, max(len(claim.id) for claim in claims) + 2
        self._headings = {} if working else {section[0]: title for title, section in SECTIONS.items()}
        self._trusts: dict[str, int] | None = None if working else {}
        # What goes to a file or a pipe stays as typed, so that it can be searched and pasted.
        formula = readable if console.is_terminal and console.encoding.startswith("utf") else str
        self._text = Text(min(console.width, _WIDEST), 4, formula, _paint if console.is_terminal else Text.paint)

    def add(self, result: Result) -> None:
        if result.claim in self._headings:
            self._print(Paragraph(Styled("strong", self._headings[result.claim])))
        self._print(result.document(self._id_width, self._trusts))

    def summarise(self, results: Sequence[Result]) -> None:
        if self._trusts:
            self._print(Paragraph(Styled("strong", "Taken on trust")))
            self._print([Item(f"[{k}]".ljust(5), Paragraph(prose(trust))) for trust, k in self._trusts.items()])
        self._print([summary(results), [] if self._trusts is None else Paragraph(_SCOPE)], end="\n")

    def _print(self, document: Document, end: str = "\n\n") -> None:
        self._console.print(rich.text.Text.from_ansi(self._text.render(document)), end=end, soft_wrap=True)
