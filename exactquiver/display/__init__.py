"""How the library's values read."""

from exactquiver.display.html import html
from exactquiver.display.latex import latex
from exactquiver.display.notation import LETTERS
from exactquiver.display.notation import SIGNS
from exactquiver.display.notation import readable
from exactquiver.display.notation import split
from exactquiver.display.svg import Diagram
from exactquiver.display.text import value_text
