"""The words that tell the sources' slips from our own readings, in the terminal and in the report alike."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from exactquiver.claims import Result


class Wording(NamedTuple):
    """The headings of a claim's statement and of the one that replaces it, and whose value a witness contradicts."""

    statement: str
    replacement: str
    whose: str


WORDING = {
    "statement": Wording("Statement", "Corrected", "the statement"),
    "erratum": Wording("As printed", "Corrected", "the printed statement"),
    "reading": Wording("Our reading", "Instead", "our reading"),
}


def refutations(results: Sequence[Result]) -> str:
    """How many of the refuted claims are errata, and how many are our own readings. Empty if none is either."""
    counts = Counter(result.claim.kind for result in results if result.verdict.status == "refuted")
    names = {"erratum": ("erratum", "errata"), "reading": ("reading of our own", "readings of our own")}
    parts = [f"{counts[kind]} {name[counts[kind] > 1]}" for kind, name in names.items() if counts[kind]]
    return f" ({' and '.join(parts)})" if parts else ""


def read_witness(witness: Mapping[str, Any], kind: str) -> tuple[dict[str, Any], list[tuple[str, Any]]]:
    """The point of a witness, and then its two sides, each as some words and the value that follows them."""
    if "quantity" not in witness:
        return dict(witness), []
    found, verb = ("computed", "is") if "computed" in witness else ("lower bound", "is at least")
    point = {name: value for name, value in witness.items() if name not in ("quantity", "printed", found)}
    return point, [
        (f"{witness['quantity']} {verb}", witness[found]),
        (f"whereas {WORDING[kind].whose} requires", witness["printed"]),
    ]
