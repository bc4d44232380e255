"""The hooks by which Python, SymPy and Jupyter show a value. Each loads `display` only when it is called."""

from typing import Any


class Displayed:
    """A value that reads well as text, and that `sympy.latex` can write."""

    def __repr__(self) -> str:
        from exactquiver.display import value_text

        return value_text(self)

    def _latex(self, printer: Any = None) -> str:
        from exactquiver.display import value_latex as latex

        return latex(self)


class Typeset(Displayed):
    """A value that Jupyter shows as LaTeX."""

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self._latex()}$"


class Boxed(Displayed):
    """A value that is mostly prose, which Jupyter shows as HTML so that it wraps."""

    def _repr_html_(self) -> str:
        from exactquiver.display import value_html as html

        return html(self)
