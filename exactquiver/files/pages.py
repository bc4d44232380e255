"""Values as pages for people to read."""

from pathlib import Path
from typing import Any

from exactquiver.display import Described, Document, Heading, html_page, latex_page
from exactquiver.errors import Error
from exactquiver.verdict import Verdict

RENDERERS = {".html": html_page, ".htm": html_page, ".tex": latex_page}


def write(value: Any, path: Path) -> None:
    from exactquiver import claims  # the catalogue is slow to load, and no other format needs it

    values = list(value) if isinstance(value, list | tuple) and not isinstance(value, Described) else [value]
    if not values:
        raise Error("the list is empty, so there is nothing to show.")
    if all(isinstance(part, claims.Result) for part in values):
        title, document = "Verification report", claims.report(values)
    else:
        title = "Verdict" + "s" * (len(values) > 1) if all(isinstance(v, Verdict) for v in values) else "Results"
        document = [[[Heading(2, str(k))] * (len(values) > 1), _shown(part)] for k, part in enumerate(values, start=1)]
    path.write_text(RENDERERS[path.suffix.lower()](document, title), encoding="utf-8")


def _shown(value: Any) -> Document:
    if isinstance(value, Verdict):
        from exactquiver.prover import verdict_in_full  # slow to load

        return verdict_in_full(value)
    if not isinstance(value, Described):
        remedy = "Save what its .run() returns" if hasattr(value, "decide") else "Save it as .json"
        raise Error(f"a page shows verdicts and the library's other values, not a {type(value).__name__}. {remedy}.")
    return value.document()
