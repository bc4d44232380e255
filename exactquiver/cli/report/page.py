"""The report as one HTML document, with no script and nothing to load."""

import platform
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from importlib import metadata, resources
from typing import Any

import exactquiver as eq
from exactquiver.claims import SECTIONS, Figure, Result, Step, Working
from exactquiver.cli.report.formulas import formula, name, prose
from exactquiver.cli.report.values import items, typeset
from exactquiver.cli.verify_text import checkers, spread, summary, trust_summary
from exactquiver.cli.verify_wording import WORDING, read_witness
from exactquiver.expressions import counted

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
_LIBRARIES = ("sympy", "python-flint", "mpmath", "numpy")
_MOST_UNFOLDED_STEPS = 4


def page(results: Sequence[Result]) -> str:
    """The page for these results, under the catalogue's headings."""
    titles = {claim: title for title, section in SECTIONS.items() for claim in section}
    sections: dict[str, list[Result]] = {}
    for result in results:
        sections.setdefault(titles.get(result.claim, "Other claims"), []).append(result)
    versions = ", ".join(f"{library} {metadata.version(library)}" for library in _LIBRARIES)
    claims = "\n".join(f"<h2>{escape(title)}</h2>\n{''.join(map(_claim, part))}" for title, part in sections.items())
    outcome = "outcome" if all(result.as_expected for result in results) else "outcome unexpected"
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>exactquiver: verification report</title>
<style>{resources.files("exactquiver.cli.report").joinpath("style.css").read_text(encoding="utf-8")}</style>
</head>
<body>
<header>
<h1>Verification report</h1>
<p class="{outcome}">{escape(summary(results))}</p>
<p>{escape(trust_summary(results))}</p>
<p class="note">Computed by exactquiver {eq.__version__}, with Python {platform.python_version()}, {versions}.
To run a claim again: <code>exactquiver verify ID</code>.</p>
</header>
<main>
<h2>How to read a verdict</h2>
{_facts({_badge(status): meaning for status, meaning in _STATUSES.items()} | _SCOPES)}
<p>A verdict has a status and a scope, and stands only under its conditions and on what the claim takes on trust. A
cross-check tests the software on an example. It must hold, but lends the claim neither scope nor conditions. A known
erratum is expected to be refuted, and its correction earns a verdict of its own. What is marked "Our reading" is a
question that we put to the paper: the authors don't print it, and it is no erratum.</p>
<h2 id="summary">Summary</h2>
{_table(sections)}
{claims}
</main>
</body>
</html>
"""


def _table(sections: Mapping[str, Sequence[Result]]) -> str:
    rows = []
    for title, results in sections.items():
        rows.append(f'<tr><th colspan="4">{escape(title)}</th></tr>')
        for result in results:
            id, verdict = escape(result.claim.id), result.verdict
            whose = "" if result.claim.kind == "statement" else f"{WORDING[result.claim.kind].statement}: "
            rows.append(
                f'<tr><td><a href="#{id}">{id}</a></td><td>{_status(verdict)} {_surprise(result)}</td>'
                f"<td>{verdict.scope}</td><td>{whose}{prose(result.claim.statement)}</td></tr>\n"
            )
    return f'<table class="summary">{"".join(rows)}</table>'


def _claim(result: Result) -> str:
    claim, id = result.claim, escape(result.claim.id)
    parts = [
        f'<h3>{id} {_surprise(result)}<a href="#summary">Summary</a></h3>',
        _decided(WORDING[claim.kind].statement, result.working, claim.kind),
    ]
    if result.corrected:
        parts.append(f'<div class="corrected">{_decided(WORDING[claim.kind].replacement, result.corrected)}</div>')
    trusted = {"Taken on trust": _list("ul", map(prose, result.trusts))} if result.trusts else {}
    parts.append(_facts({"Checked by": escape(checkers(result))} | trusted))
    return f'<article id="{id}">{"".join(parts)}</article>\n'


def _decided(heading: str, work: Working, kind: str = "statement") -> str:
    verdict = work.verdict
    facts = {heading: prose(work.statement), "Verdict": f"{_status(verdict)} Scope: {verdict.scope}"}
    if verdict.status == "undecided":
        facts["Reason"] = escape(verdict.reason)
    if verdict.conditions:
        facts["Conditions"] = _conditions(verdict)
    if verdict.witness:
        facts["Witness"] = _witness(verdict.witness, kind)
    if work.figures:
        facts["Figures"] = _figures(work.figures)
    count = len(work.steps)
    unfolded = count <= _MOST_UNFOLDED_STEPS or verdict.status == "undecided"
    return (
        f"{_facts(facts)}<details{' open' * unfolded}><summary>Working, {counted(count, 'step')}</summary>"
        f"{_list('ol', map(_step, work.steps))}</details>"
    )


def _step(step: Step) -> str:
    verdict = step.verdict
    html = '<span class="note">Cross-check:</span> ' * step.cross_check + prose(step.label)
    if verdict is not None:
        html += f" {_status(verdict)}"
        if verdict.status != "proved":
            html += f' <span class="note">{escape(verdict.reason)}</span>'
    if step.value is not None:
        html += f'<div class="value">{typeset(step.value)}</div>'
    if verdict is not None and verdict.conditions:
        html += f'<div class="value"><span class="note">Conditions</span>{_conditions(verdict)}</div>'
    return html


def _conditions(verdict: eq.Verdict) -> str:
    nonzero = '<math><mo form="infix">≠</mo><mn>0</mn></math>'
    return items([typeset(condition) + nonzero for condition in verdict.conditions])


def _witness(witness: Mapping[str, Any], kind: str) -> str:
    values, sides = read_witness(witness, kind)
    point, outcome = [], []
    for key, value in [*values.items(), *sides]:
        if " " in key:
            outcome.append(f'<span class="note">{prose(key)}</span> {typeset(value)}')
        else:
            point.append(f'<math>{name(key)}<mo form="infix">=</mo></math>{typeset(value)}')
    return "".join(items(parts) for parts in (point, outcome) if parts)


def _figures(figures: Sequence[Figure]) -> str:
    def cell(pair: tuple[float, float | None] | None) -> str:
        return f"<td>{' ± '.join(formula(x.replace(',', '')) for x in spread(pair)) if pair else 'none'}</td>"

    rows = "".join(f"<tr><td>{prose(f.label)}</td>{cell(f.ours)}{cell(f.paper)}</tr>" for f in figures)
    return f"<table><tr><th>Mean ± SD over seeds</th><th>Ours</th><th>The paper's</th></tr>{rows}</table>"


def _status(verdict: eq.Verdict) -> str:
    return _badge(verdict.status, " with conditions" * bool(verdict.conditions))


def _badge(status: str, more: str = "") -> str:
    return f'<span class="status {status}">{status}{more}</span>'


def _surprise(result: Result) -> str:
    return "" if result.as_expected else _badge("unexpected")


def _facts(facts: Mapping[str, str]) -> str:
    return f"<dl>{''.join(f'<dt>{term}</dt><dd>{html}</dd>' for term, html in facts.items())}</dl>"


def _list(tag: str, entries: Iterable[str]) -> str:
    return f"<{tag}>{''.join(f'<li>{entry}</li>' for entry in entries)}</{tag}>"
