"""Names that Coq can take.

Coq's keywords, and all the words that the exported proof uses, start with two letters and have no underscore. A user's
name never comes out in that form, so it can't be mistaken for either.
"""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import PurePath

from exactquiver.errors import Error


class Names:
    """Gives out distinct ASCII identifiers that resemble the names asked for.

    A name among those `reserved` is given to no other, so one that Coq can take stays as it is.
    """

    def __init__(self, reserved: Iterable[str]) -> None:
        self.reserved = set(reserved)
        self.taken: set[str] = set()

    def fresh(self, name: str) -> str:
        stem = "".join(map(_spelled, name))
        stem = stem if stem[0].isalpha() else f"x{stem}"
        stem += "_" * bool(re.fullmatch("[A-Za-z]{2}[A-Za-z0-9]*", stem))
        identifier, copies = stem, 1
        while identifier in self.taken or (identifier != name and identifier in self.reserved):
            copies += 1
            identifier = f"{stem.rstrip('_')}_{copies}"
        self.taken.add(identifier)
        return identifier


def _spelled(character: str) -> str:
    """A character of a name in ASCII, where letters that look alike don't."""
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(character, "")):
        word = greek[2].replace("LAMDA", "LAMBDA")  # Unicode's spelling
        return word.lower() if greek[1] == "SMALL" else word.title()
    return re.sub(r"\W", "", unicodedata.normalize("NFKD", character), flags=re.ASCII) or f"u{ord(character):04x}"


def comment(text: str) -> str:
    """A Coq comment. What could open or close a comment or a string, or can't be seen, is written as an escape."""
    visible = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    safe = re.sub(r'"|(?<=\()\*|\*(?=\))', lambda found: f"\\x{ord(found[0]):02x}", visible)
    return f"(* {safe} *)\n"


def require_coq_file_name(name: str) -> None:
    """Coq takes a file's name as the name of a module."""
    path = PurePath(name)
    # Coq's table of letters is older than Python's, but has those of Unicode 3.2.
    letters = [unicodedata.ucd_3_2_0.category(c) in ("Lu", "Ll", "Lt", "Lo") or c == "_" for c in path.stem]
    rest = all(letter or c in "0123456789'" for letter, c in zip(letters, path.stem, strict=True))
    if not (path.suffix == ".v" and letters[0] and rest):
        raise Error(
            "Coq takes only a file whose name starts with a letter, goes on with letters, digits and _, and ends in "
            ".v. Choose one such as my_proof.v."
        )
