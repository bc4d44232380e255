"""Running Coq's programs."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from graphlib import TopologicalSorter
from pathlib import Path

from exactquiver import limits
from exactquiver.errors import Error, LimitError

INSTALL = (
    "apt-get install --no-install-recommends coq libcoq-mathcomp-algebra libcoq-mathcomp-analysis "
    "libcoq-mathcomp-algebra-tactics"
)
ROOT = "ExactQuiver"


def _run(command: list[str], folder: Path | None = None) -> str:
    try:
        done = subprocess.run(
            command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace", timeout=limits.COQ_SECONDS
        )
    except OSError as error:
        raise Error(
            f"Coq can't be run ({command[0]}: {error.strerror}). On Debian 12, install it with: {INSTALL}"
        ) from None
    except subprocess.TimeoutExpired:
        raise LimitError(f"Coq took more than COQ_SECONDS = {limits.COQ_SECONDS} on {command[-1]}.") from None
    if not done.returncode:
        return done.stdout
    said = " ".join((done.stderr or done.stdout).split())
    if "Cannot find a physical path" in said or "Unable to locate library" in said:
        raise Error(f"Coq lacks a library ({said[-200:]}). On Debian 12, install them with: {INSTALL}")
    place = max(0, said.rfind('File "'))  # warnings come before the error
    raise Error(f"{command[0]} failed, with status {done.returncode}: {said[place : place + 500]}")


def version() -> str:
    """What `coqc` says of itself. If it is missing, the error has the line that installs it."""
    return " ".join(_run(["coqc", "--version"]).split())


def imports(folder: Path, files: Iterable[str]) -> dict[str, set[str]]:
    """For each source in a folder, those of the others that it requires."""
    found: dict[str, set[str]] = {name: set() for name in files}
    for line in _run(["coqdep", "-Q", ".", ROOT, *found], folder).splitlines():
        made, _, needed = (part.replace("./", "").split() for part in line.partition(":"))
        if made and made[0].endswith(".vo"):
            found[made[0][:-1]] = {name[:-1] for name in needed if name.endswith(".vo")} & found.keys()
    return found


def build(folder: Path, needs: Mapping[str, set[str]], finished: Callable[[str], None]) -> None:
    """Compile each source after those that it `needs`, on every core."""
    order = TopologicalSorter(needs)
    order.prepare()
    running: dict[Future[str], str] = {}
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))  # each process takes most of a gigabyte
    try:
        while order.is_active():
            for name in order.get_ready():
                running[pool.submit(_run, ["coqc", "-q", "-noglob", "-Q", ".", ROOT, name], folder)] = name
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                future.result()
                order.done(running[future])
                finished(running.pop(future))
    finally:
        pool.shutdown(cancel_futures=True)


def compile_alone(source: str) -> str:
    """What Coq prints as it checks one file. Raises an `Error` if it doesn't accept it."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "Alone.v").write_text(source, encoding="utf-8")
        return _run(["coqc", "-q", "-noglob", "Alone.v"], Path(folder))
