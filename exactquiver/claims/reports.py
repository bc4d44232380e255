"""The documents about several results: the summary that `verify` ends with, and its report."""

import platform
from collections import Counter
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

import exactquiver as eq
from exactquiver.claims.catalogue import SECTIONS
from exactquiver.claims.documents import CHECKERS, WORDING, badge
from exactquiver.claims.markup import prose
from exactquiver.claims.running import Result
from exactquiver.display import Badge, Document, Heading, Link, Paragraph, Row, Section, Styled, Table

_STATUSES = {
    "proved": "An exact or rigorous argument covers the whole scope.",
    "supported": "It holds within a stated tolerance or error probability.",
    "refuted": "The witness is a counterexample or an obstruction, confirmed by evaluating it.",
    "undecided": "No method applied, or a limit was reached.",
}
_SCOPES = {
    "all widths": "Matrices of every size. A small kernel has checked each step, and the steps fit together.",
    "all weights": "Every value of the weights, at the widths that the working shows.",
    "instance": "The particular case that the working shows.",
}
_HOW_TO_READ = (
    "A verdict has a status and a scope, and stands only under its conditions and on what the claim takes on trust. A "
    "cross-check tests the software on an example. It must hold, but lends the claim neither scope nor conditions."
)
_OF_USERS = (
    "The words of a claim are its author's. What was checked is the formal statement under them, and it is for the "
    "reader to judge that the two agree."
)
_OF_OURS = (
    "A known erratum is expected to be refuted, and its correction earns a verdict of its own. What is marked "
    '"Our reading" is a question that we put to the paper: the authors don\'t print it, and it is no erratum.'
)
_REFUTED = {"erratum": ("erratum", "errata"), "reading": ("reading of our own", "readings of our own")}


def summary(results: Sequence[Result]) -> Document:
    """How many claims have each status, whether that is as expected, and what checked them."""
    counts = Counter[str](result.verdict.status for result in results)
    kinds = Counter(result.claim.kind for result in results if result.verdict.status == "refuted")
    whose = " and ".join(f"{kinds[kind]} {names[kinds[kind] > 1]}" for kind, names in _REFUTED.items() if kinds[kind])
    notes = {"refuted": f" ({whose})"} if whose else {}
    tally = ", ".join(f"{counts[status]} {status}{notes.get(status, '')}" for status in _STATUSES if counts[status])
    surprises = [result.claim.id for result in results if not result.as_expected]
    outcome = f"Not as expected: {', '.join(surprises)}." if surprises else "Every verdict is the expected one."
    seconds, trusting = sum(result.seconds for result in results), sum(bool(result.trusts) for result in results)
    checked = ", ".join(f"{sum(name in r.checked_by for r in results)} by {words}" for name, words in CHECKERS.items())
    return [
        Paragraph(Styled("alarm" if surprises else "strong", f"{tally}, in {seconds:.1f} s. {outcome}")),
        Paragraph(f"Checked: {checked}. With something taken on trust: {trusting}."),
    ]


def report(results: Sequence[Result]) -> Document:
    """The results under the catalogue's headings, after a summary and a table of them."""
    titles = {claim: title for title, section in SECTIONS.items() for claim in section}
    sections: dict[str, list[Result]] = {}
    for result in results:
        file = Path(result.claim.file or "")
        # A notebook's cell has no file.
        other = f"Claims in {file.name}" if file.is_file() else "Claims"
        sections.setdefault(titles.get(result.claim, other), []).append(result)
    ours = [result.claim.ours for result in results]
    command = "exactquiver verify " + ("ID" if all(ours) else "FILE.py")
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in ("sympy", "python-flint", "mpmath", "numpy"))
    origin = f"Computed by exactquiver {eq.__version__}, with Python {platform.python_version()}, {versions}. "
    table = Table([row for title, part in sections.items() for row in ([title], *map(_row, part))])
    return [
        summary(results),
        Paragraph(Styled("note", [origin, "To run a claim again: ", Styled("code", command), "."])),
        Heading(2, "How to read a verdict"),
        [Row(Badge(status), meaning) for status, meaning in _STATUSES.items()],
        [Row(scope, meaning) for scope, meaning in _SCOPES.items()],
        Paragraph(" ".join([_HOW_TO_READ, *[_OF_OURS] * any(ours), *[_OF_USERS] * (not all(ours))])),
        Section(Heading(2, "Summary"), table, anchor="summary"),
        [[Heading(2, title), [result.document() for result in part]] for title, part in sections.items()],
    ]


def _row(result: Result) -> list[Document]:
    claim, verdict = result.claim, result.verdict
    status = [badge(verdict), [] if result.as_expected else [" ", Styled("alarm", "UNEXPECTED")]]
    whose = "" if claim.kind == "statement" else f"{WORDING[claim.kind][0]}: "
    return [Link(claim.id, claim.id), status, verdict.scope, [whose, prose(claim.statement)]]
