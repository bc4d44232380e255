"""The text that `exactquiver verify` prints.

Each claim has one aligned row, with its prose wrapped beneath, so that the table fits any width and a row can be found
with grep.
"""

import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import Any

import sympy as sp
from rich.console import Console
from rich.text import Text

import exactquiver as eq
from exactquiver.claims import SECTIONS, Claim, Figure, Result, Step, Working, plain
from exactquiver.cli.verify_wording import WORDING, read_witness, refutations
from exactquiver.display import readable
from exactquiver.prover import Statement

_STYLES = {"proved": "green", "supported": "cyan", "refuted": "magenta", "undecided": "yellow"}
_CHECKERS = {"computation": "computation", "kernel": "the kernel", "coq": "Coq"}
_WIDEST = 100
_STATUS = len("undecided") + 2


class Report:
    """Prints the results of `claims` as they arrive, with their steps if `working`."""

    def __init__(self, console: Console, claims: Sequence[Claim], working: bool) -> None:
        self._console = console
        self._working = working
        self._trusts: dict[str, int] = {}  # the table gives each a number, and the summary lists them once
        # What goes to a file or a pipe stays as typed, so that it can be searched and pasted.
        self._formula = readable if console.is_terminal and console.encoding.startswith("utf") else str
        self._width = min(console.width, _WIDEST)
        self._id_width = max(len(claim.id) for claim in claims) + 2
        self._headings = {} if working else {section[0]: title for title, section in SECTIONS.items()}

    def add(self, result: Result) -> None:
        claim, verdict = result.claim, result.verdict
        if claim in self._headings:
            self._wrap(self._headings[claim], style="bold underline")
            self._print()
        self._print(
            (claim.id.ljust(self._id_width), "bold"),
            (verdict.status.ljust(_STATUS), _STYLES[verdict.status]),
            f"{verdict.scope:<11}{result.seconds:7.2f} s",
            ("" if result.as_expected else "  UNEXPECTED", "bold red"),
        )
        words = WORDING[claim.kind]
        self._statement(result.working, "" if claim.kind == "statement" else f"{words.statement}: ", claim.kind)
        if result.corrected:
            corrected = result.corrected.verdict
            self._statement(result.corrected, f"{words.replacement} ({corrected.status}, {corrected.scope}): ")
        if self._working or result.coq:
            self._wrap(f"Checked by {checkers(result)}.", indent=4)
        if self._working and result.trusts:
            self._wrap("Taken on trust:", indent=4)
            for trust in result.trusts:
                self._wrap(plain(trust, self._formula), indent=6, head=Text("- "))
        elif result.trusts:
            numbers = (self._trusts.setdefault(trust, len(self._trusts) + 1) for trust in result.trusts)
            self._wrap(f"On trust: {', '.join(f'[{number}]' for number in sorted(numbers))}", indent=4)
        self._print()

    def summarise(self, results: Sequence[Result]) -> None:
        if self._trusts:
            self._wrap("Taken on trust", style="bold underline")
            self._print()
            for trust, number in self._trusts.items():
                self._wrap(plain(trust, self._formula), head=Text(f"[{number}]".ljust(5)))
            self._print()
        self._wrap(summary(results), style="bold" if all(result.as_expected for result in results) else "bold red")
        self._wrap(trust_summary(results))
        if not self._working:
            self._wrap('The scope "all weights" is at the widths that `exactquiver verify ID` shows, with the working.')

    def _statement(self, work: Working, prefix: str, kind: str = "statement") -> None:
        verdict = work.verdict
        self._wrap(prefix + plain(work.statement, self._formula), indent=4)
        if verdict.conditions:
            self._wrap(
                ("Refuted if " if verdict.status == "refuted" else "Holds if ")
                + " and ".join(self._formula(f"{c} != 0") for c in verdict.conditions)
                + ".",
                indent=4,
            )
        if verdict.witness:
            self._wrap(plain(f"Witness: {_witness(verdict.witness, kind)}.", self._formula), indent=4)
        if verdict.status == "undecided":
            self._wrap(f"Undecided: {verdict.reason}", indent=4)
        for figure in work.figures:
            self._wrap(_figure(figure), indent=4, head=Text("- "))
        if self._working:
            self._print()
            for step in work.steps:
                self._step(step)
            self._print()

    def _step(self, step: Step) -> None:
        status = "" if step.verdict is None else step.verdict.status
        label = f"Cross-check: {step.label}" if step.cross_check else step.label
        self._wrap(plain(label, self._formula), indent=4, head=Text(status.ljust(_STATUS), _STYLES.get(status, "")))
        indent = 4 + _STATUS + 2
        if step.verdict is not None and status != "proved":
            self._wrap(f"({step.verdict.reason})", indent)
        if step.value is not None:
            for line in value_lines(step.value, self._width - indent):
                self._wrap(line, indent)

    def _wrap(self, text: str, indent: int = 0, head: Text | None = None, style: str = "") -> None:
        head = head or Text()
        width = max(self._width - indent - len(head), 20)
        # A no-break space keeps "a = 1" and "a != 0" on one line.
        text = text.replace(" = ", "\xa0=\xa0").replace(" != ", "\xa0!=\xa0").replace(" ≠ ", "\xa0≠\xa0")
        for line in textwrap.wrap(text, width, break_on_hyphens=False):
            self._print(" " * indent, head, (line.replace("\xa0", " "), style))
            head = Text(" " * len(head))

    def _print(self, *parts: Any) -> None:
        self._console.print(Text.assemble(*parts), soft_wrap=True)


def summary(results: Sequence[Result]) -> str:
    """How many claims have each status, and whether that is as expected."""
    counts = Counter[str](result.verdict.status for result in results)
    notes = {"refuted": refutations(results)}
    tally = ", ".join(f"{counts[status]} {status}{notes.get(status, '')}" for status in _STYLES if counts[status])
    surprises = [result.claim.id for result in results if not result.as_expected]
    outcome = f"Not as expected: {', '.join(surprises)}." if surprises else "Every verdict is the expected one."
    return f"{tally}, in {sum(result.seconds for result in results):.1f} s. {outcome}"


def trust_summary(results: Sequence[Result]) -> str:
    """How many claims each checker saw, and how many take something on trust."""
    counts = Counter(name for result in results for name in result.checked_by)
    checked = ", ".join(f"{counts[name]} by {words}" for name, words in _CHECKERS.items())
    return f"Checked: {checked}. With something taken on trust: {sum(bool(result.trusts) for result in results)}."


def checkers(result: Result) -> str:
    """What checked a claim, in words."""
    words = ", ".join(_CHECKERS[name] for name in result.checked_by) or "nothing"
    return f"{words} ({result.coq.theorem})" if result.coq else words


def spread(pair: tuple[float, float | None]) -> list[str]:
    """A mean, and its standard deviation if it has one, rounded for the reader."""
    return [f"{x:,.0f}" if x >= 1000 else f"{x:.3g}" for x in pair if x is not None]


def _figure(figure: Figure) -> str:
    ours, paper = (pair and "\xa0+/-\xa0".join(spread(pair)) for pair in (figure.ours, figure.paper))
    return f"{plain(figure.label)}: {ours}" + (f" (paper: {paper})" if paper else "")


def _witness(witness: dict[str, Any], kind: str) -> str:
    """The values of a witness, with those that are zero chained together."""

    def inline(value: Any) -> Any:
        return value.tolist() if isinstance(value, sp.MatrixBase) else value

    point, sides = read_witness(witness, kind)
    zeros = [name for name, value in point.items() if value == 0]
    parts = [f"{name} = {inline(value)}" for name, value in point.items() if name not in zeros]
    text = ", ".join(parts + ([" = ".join([*zeros, "0"])] if zeros else []))
    return ", ".join([f"at {text}" if sides else text] * bool(text) + [f"{words} {inline(x)}" for words, x in sides])


def value_lines(value: Any, width: int = _WIDEST) -> list[str]:
    """An expression, matrix, representation or statement as lines of plain text, within `width` where possible."""
    if isinstance(value, Statement):
        formal = value.formal()
        return [
            f"{'and' if k else word}: {equation}"
            for word, part in (("if", "hypotheses"), ("then", "conclusions"))
            for k, equation in enumerate(formal[part].values())
        ]
    if isinstance(value, eq.Representation):
        blocks = [(f"layer {k}: ", layer) for k, layer in enumerate(value.layers, start=1)]
        return [
            (" " * len(name) if row else name) + line
            for name, layer in blocks
            for row, line in enumerate(value_lines(layer, width - len(name)))
        ]
    if not isinstance(value, sp.MatrixBase):
        return [str(value)]
    cells = [[str(entry) for entry in row] for row in value.tolist()]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["[" + ", ".join(map(str.rjust, row, widths)) + "]" for row in cells]
    if all(len(line) <= width for line in lines):
        return lines
    return [f"({i},{j}): {cell}" for i, row in enumerate(cells, start=1) for j, cell in enumerate(row, start=1)]
