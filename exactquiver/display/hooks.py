"""The hooks by which Python, SymPy and Jupyter show a value, all from its one document."""

from typing import Any

from exactquiver.display.document import Document, Graph
from exactquiver.display.html import html
from exactquiver.display.latex import latex
from exactquiver.display.svg import svg
from exactquiver.display.text import Text


class Described:
    """A value whose `repr` and `sympy.latex` come from its document."""

    def document(self) -> Document:
        """The value as a document, from which its text, LaTeX and HTML are rendered."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return Text().render(self.document())

    def _latex(self, printer: Any = None) -> str:
        return latex(self.document())


class Typeset(Described):
    """A value that Jupyter shows as LaTeX."""

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self._latex()}$"


class Boxed(Described):
    """A value that is mostly prose, which Jupyter shows as HTML so that it wraps."""

    def _repr_html_(self) -> str:
        return html(self.document())


class Diagram(Graph, Described):
    """A drawing of a quiver, perhaps with the width of each vertex. Jupyter shows it, and `svg` is its text.

    >>> import exactquiver as eq
    >>> eq.Quiver.chain(1, bias=False).diagram((2, 3))
    Diagram: 0 (width 2) → 1 (width 3)
    """

    def document(self) -> Document:
        return self

    _repr_svg_ = svg
    svg = property(svg)
