"""Running the Python files that hold users' claims."""

import os
import runpy
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from types import ModuleType

from exactquiver.claims import Claim, collecting, failure
from exactquiver.errors import Error

_MODULE = "__claims__"  # not "__main__", so that what a file does as a script is left out


class ClaimsFile:
    """A file that has been run, and the `claims` that it made, in order."""

    def __init__(self, name: str, path: Path) -> None:
        if not path.is_file():
            raise Error(f"There is no file {name}.")
        self._added = [str(path.parent)]
        self._modules: dict[str, ModuleType] = {}
        try:
            with self.entered(), collecting(_MODULE) as made:
                runpy.run_path(str(path), run_name=_MODULE)
        except (KeyboardInterrupt, MemoryError):
            raise
        except BaseException as error:
            remedy = 'Put that under if __name__ == "__main__"' if isinstance(error, SystemExit) else "Mend the file"
            raise Error(f"{name} didn't run to its end: {failure(error, str(path))}. {remedy}.") from None
        if not made:
            raise Error(f'{name} makes no claim. Put @eq.claim("id", "statement") on a function that returns a verdict')
        self.claims: list[Claim] = made

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Let the file's code import the modules beside it, and send what it prints to standard error.

        Those modules are put away afterwards, since another file may have different ones of the same names.
        """
        path, known = sys.path[:], set(sys.modules)
        sys.path[:0] = self._added
        sys.modules.update(self._modules)
        try:
            with _printing_to_stderr():
                yield
        finally:
            self._added += [entry for entry in sys.path if entry not in path + self._added]
            new = sys.modules.keys() - known
            own = {name for name in new if "." not in name and self._is_beside(sys.modules[name])}
            self._modules = {name: sys.modules.pop(name) for name in new if name.partition(".")[0] in own}
            sys.path[:] = path

    def _is_beside(self, module: ModuleType) -> bool:
        spec = getattr(module, "__spec__", None)
        places = (spec.submodule_search_locations or [spec.origin]) if spec else []
        folders = {Path(entry).resolve() for entry in self._added}
        return any(place and Path(place).parent.resolve() in folders for place in places)


@contextmanager
def _printing_to_stderr() -> Iterator[None]:
    """The descriptor is redirected too, for child processes and compiled libraries."""
    stdout = sys.stdout
    stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)
