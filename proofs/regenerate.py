"""Rewrite the certificates, and the generated parts of the pages: `python -m proofs.regenerate`.

A page marks such a part as `<!-- KIND NAME -->` ... `<!-- end -->`, where KIND is a key of `PARTS`.
"""

import json
import re
from pathlib import Path

from exactquiver.claims.markup import plain
from exactquiver.coq import sources
from exactquiver.prover import paper
from exactquiver.prover.paper.hypotheses import GROUPS, SYMBOLS

FOLDER = Path(__file__).parent


def _equations(equations: dict[str, str], head: str = "", width: int = 0) -> list[str]:
    width = width or max(map(len, equations))
    return [
        f"{'' if k else head:{len(head)}}{name:{width}}  {text}" for k, (name, text) in enumerate(equations.items())
    ]


def _statement(name: str) -> list[str]:
    statement = paper.STATEMENTS[name]
    formal = statement.formal()
    given, shown = formal["hypotheses"], formal["conclusions"]
    width = max(map(len, given | shown))
    equations = [*_equations(given, "if    ", width), *_equations(shown, "then  ", width)]
    return [f"**[{name}]({name}.json).** {statement.says}.", "", "```text", *equations, "```"]


def _trusts(ids: str) -> list[str]:
    trusts = dict.fromkeys(trust for id in ids.split(",") for trust in paper.theorem(id).trusts)
    return ["- " + plain(trust).replace("*", r"\*") for trust in trusts]


def _symbols(_: str) -> list[str]:
    rows = [
        f"| `{'`, `'.join(names.split())}` | {' × '.join(shape)} | {meaning} |" for names, shape, meaning in SYMBOLS
    ]
    return ["| Symbols | Shape | Meaning |", "|---|---|---|", *rows]


def _hypotheses(_: str) -> list[str]:
    return [line for title, group in GROUPS.items() for line in (f"{title}:", "", "```text", *_equations(group), "```")]


PARTS = {"statement": _statement, "trusts": _trusts, "symbols": _symbols, "hypotheses": _hypotheses}


def regenerated(page: str) -> str:
    """A page with its generated parts brought up to date."""

    def part(found: re.Match[str]) -> str:
        return "\n".join([found[1], *PARTS[found[2]](found[3]), "<!-- end -->"])

    return re.sub(r"(<!-- (\w+) ?(\S*) -->).*?<!-- end -->", part, page, flags=re.DOTALL)


def main() -> None:
    (sources.THEORIES / "SHA256SUMS").write_text(sources.fingerprints(sources.read(sources.THEORIES)), encoding="utf-8")
    for name in paper.STATEMENTS:
        (FOLDER / f"{name}.json").write_text(json.dumps(paper.certified(name), indent=1) + "\n", encoding="utf-8")
    for page in FOLDER.glob("*.md"):
        page.write_text(regenerated(page.read_text(encoding="utf-8")), encoding="utf-8")


if __name__ == "__main__":
    main()
