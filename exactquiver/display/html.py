"""Verdicts, and the values that are mostly verdicts, as HTML in the colours of the page around them."""

from functools import singledispatch
from html import escape
from typing import Any

from exactquiver.display import text
from exactquiver.display.text import MOST_WITNESSES, assumed, some, value_text
from exactquiver.errors import printable
from exactquiver.polynomial import Dimension, MinimalFilling
from exactquiver.verdict import STATUSES, Verdict

_COLOURS = {"proved": "#1a7f37", "supported": "#0969da", "undecided": "#9a6700", "refuted": "#cf222e"}
_CODE = "font-family:monospace;white-space:pre-wrap;overflow-wrap:anywhere"
_MOST_ARCHITECTURES = 300


def _row(label: str, content: str) -> str:
    return (
        f'<div style="display:flex;gap:.8em;margin-top:.3em"><span style="opacity:.75">{escape(label)} </span>'
        f'<span style="{_CODE};align-self:center">{escape(content)}</span></div>'
    )


def _line(markup: str) -> str:
    return f'<div style="margin-top:.3em">{markup}</div>'


def _badge(status: str, suffix: str = "") -> str:
    return (
        f'<b style="background:{_COLOURS[status]};color:#fff;padding:.1em .6em;border-radius:1em">{status}{suffix}</b>'
    )


def _box(status: str, parts: list[str]) -> str:
    # The classes stop MathJax 2 and 3 from reading a name's dollar signs as mathematics.
    style = f"border-left:4px solid {_COLOURS[status]};padding:.3em .8em;line-height:1.5"
    return f'<div class="tex2jax_ignore mathjax_ignore" style="{style}">{"".join(parts)}</div>'


@singledispatch
def html(value: Any) -> str:
    """A value as a fragment of a page."""
    return f"<pre>{escape(value_text(value))}</pre>"


@html.register
def _verdict(verdict: Verdict) -> str:
    witness, badge = verdict.witness or {}, _badge(verdict.status, " if" * bool(verdict.conditions))
    conditions = escape(assumed(verdict.conditions))
    parts = [f'<div>{badge} <span style="{_CODE}">{conditions}</span> <i>({verdict.scope})</i></div>']
    parts += [_line(escape(printable(verdict.reason)))] * bool(verdict.reason)
    parts += [_line("<b>Witness</b>")] * bool(witness)
    parts += some(witness, lambda name: _row(f"{printable(name)}:", value_text(witness[name])), most=MOST_WITNESSES)
    parts += [_line("<b>Taken on trust</b>")] * bool(verdict.trusts)
    parts += [_line(escape(printable(trust))) for trust in verdict.trusts]
    return _box(verdict.status, parts)


@html.register
def _dimension(found: Dimension) -> str:
    status = found.verdict.status
    parts = [f"<div>{_badge(status)} <b>Dimension {found.value}.</b> {escape(text.sizes(found))}</div>"]
    parts += [_line(escape(text.sentence(found.verdict.reason))), _line("<b>Upper bound</b>")]
    return _box(status, parts + some(found.derivation, lambda step: _line(escape(step)), most=MOST_WITNESSES))


@html.register
def _minimal_filling(found: MinimalFilling) -> str:
    parts = [f"<div><b>{text.filling_title(found)}</b> at degree {text.degrees(found.degrees)}, proved to fill</div>"]
    for status in STATUSES:
        if group := [widths for widths, v in zip(found, found.verdicts, strict=True) if v.status == status]:
            cells = some(group, lambda w: f"<span>({','.join(map(str, w))})</span> ", most=_MOST_ARCHITECTURES)
            parts.append(_line(f"{_badge(status)} to be minimal:"))
            parts.append(_line(f'<div style="{_CODE};display:flex;flex-wrap:wrap;gap:0 1.5em">{"".join(cells)}</div>'))
    complete = found.complete
    parts.append(_line(f"{_badge(complete.status)} to be complete: {escape(complete.reason)}."))
    return _box(complete.status, parts)


value_html = html
