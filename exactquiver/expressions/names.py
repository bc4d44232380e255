"""The names that text may use without declaring them. Both formulas and statements follow these rules."""

import re
import unicodedata

from sympy.core.alphabets import greeks

_SUBSCRIPTS = "₀-₉ₐ-ₜᵢ-ᵪⱼ"
_BETWEEN_FACTORS = re.compile(rf"(?<=[{_SUBSCRIPTS}])(?=[^\W_{_SUBSCRIPTS}])|(?<=π)(?=[A-Za-z])|(?<=[A-Za-z])(?=π)")
_LETTER = re.compile(rf"(?:(?i:(?:var)?(?:{'|'.join(greeks)}))|[^\W\d_][\u0300-\u036f]*)[0-9{_SUBSCRIPTS}]*(?:_\w+)?")
_VARIANTS = "ℓℏµϵϕϑϱϖϰ"  # Unicode counts these as styles of other letters, and mathematics as letters of their own


def is_letter(name: str) -> bool:
    """Whether a name is one letter, or the name of a Greek one, with perhaps an index. Any other name is a word.

    >>> is_letter("x_in"), is_letter("theta1"), is_letter("relu"), is_letter("ax")
    (True, True, False, False)
    """
    return _LETTER.fullmatch(name) is not None


def _is_plain(character: str) -> bool:
    if character.isascii() or character in _VARIANTS or re.match(f"[{_SUBSCRIPTS}]", character):
        return True
    return unicodedata.category(character) in ("Lu", "Ll", "Lo", "Mn") and unicodedata.is_normalized("NFKC", character)


def other_reading(name: str) -> str:
    """How to write what else a name may stand for, or "" if it has only plain letters and digits and a subscript.

    >>> other_reading("cⁿ"), other_reading("w₁x₁"), other_reading("η₁")
    ('c^(n)', 'w₁*x₁', '')
    """
    if name.isascii():
        return ""
    odd = next((k for k, character in enumerate(name) if not _is_plain(character)), None)
    odd = 0 if re.match(f"[{_SUBSCRIPTS}]", name) else odd
    if odd is None:
        return "*".join(factors) if len(factors := _BETWEEN_FACTORS.split(name)) > 1 else ""
    head, tail = name[:odd], unicodedata.normalize("NFKC", name[odd:])
    if name[odd] == "ˆ" or unicodedata.decomposition(name[odd]).startswith("<super>"):
        tail = tail.removeprefix("ˆ") or "..."
        return f"exp({tail})" if head == "e" else f"{head or '...'}^({tail})"
    return head + tail if all(map(_is_plain, tail)) else "it in plain letters and digits"
