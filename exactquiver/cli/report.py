"""Putting the web page of `exactquiver verify --report` on disk."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from exactquiver.claims import Result, report
from exactquiver.display import html_page
from exactquiver.errors import Error
from exactquiver.files import write_atomically


def require_writable(path: Path) -> None:
    """Refuse now, rather than after the claims have run, a path that `write` would fail on."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise Error(f"The report is a web page, so its name must end in .html, and {str(path)!r} doesn't.")
    with _resolved(path) as target, tempfile.TemporaryDirectory(dir=target.parent, prefix=".exactquiver-") as folder:
        Path(folder, target.name).touch()


def write(path: Path, results: Sequence[Result]) -> None:
    """Write the page. If that fails, `path` is untouched."""

    def fill(draft: Path) -> None:
        draft.write_text(html_page(report(results), "Verification report"), encoding="utf-8")

    with _resolved(path) as target:
        write_atomically(target, fill)


@contextmanager
def _resolved(path: Path) -> Iterator[Path]:
    try:
        yield Path(os.path.realpath(path.expanduser()))
    except OSError as error:
        raise Error(f"Can't write the report {path}: {error.strerror}. Choose another name or folder.") from error
