"""How the library's values read."""

from exactquiver.display.html import value_html
from exactquiver.display.latex import value_latex
from exactquiver.display.notation import LETTERS, SIGNS, readable, split
from exactquiver.display.svg import Diagram
from exactquiver.display.text import value_text
