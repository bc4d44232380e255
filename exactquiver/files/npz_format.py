"""NumPy's .npz container, without pickle."""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from zipfile import ZipFile, ZipInfo

import numpy as np
from numpy.lib import format as npy

from exactquiver import limits
from exactquiver.arithmetic import Array
from exactquiver.errors import Error
from exactquiver.files.damage import require_unpackable, undamaged
from exactquiver.files.json_reader import FORMAT
from exactquiver.files.tensors import Contents, Header, Tensor

METADATA = "__exactquiver__"
"""The array that holds our metadata, or else the mark before it, where it follows the values of another array."""
_KIND = "an .npz file"


@contextmanager
def opened(path: Path) -> Iterator[Contents]:
    with path.open("rb") as file:
        with undamaged(_KIND):
            archive = ZipFile(file)
        require_unpackable(archive, path)
        members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
        if len(members) < len(archive.infolist()):
            raise Error("two of its arrays have one name. Keep one.")
        notes: dict[str, str] = {}
        tensors = {name: _tensor(archive, name, member, notes) for name, member in members.items()}
        if listed := tensors.pop(METADATA, None):
            limits.require("FILE_BYTES", members[METADATA].file_size, "Bytes of metadata")
            with undamaged(_KIND):
                notes[FORMAT] = listed.read().tobytes().decode()
        yield Contents(tensors, Header(notes, hidden=not listed))


def _tensor(archive: ZipFile, name: str, member: ZipInfo, notes: dict[str, str]) -> Tensor:
    """One array. Any notes that follow its values are added to `notes`."""
    with undamaged(_KIND), archive.open(member) as file:
        read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = read_header(file)
        room = member.file_size - file.tell()
    if dtype.hasobject:
        raise Error(f"{name!r} is a pickled object, which could run code. Save arrays alone: np.savez(path, **arrays).")
    if min(shape, default=0) < 0 or math.prod(shape) * dtype.itemsize > room:
        raise Error(f"the array {name!r} declares the shape {shape}, which the file is too short to hold.")
    if spare := room - math.prod(shape) * dtype.itemsize:
        limits.require("FILE_BYTES", spare, "Bytes of metadata")
        with undamaged(_KIND), archive.open(member) as file:
            file.seek(member.file_size - spare)
            if file.read(len(METADATA)) == METADATA.encode():
                notes.update((key, str(text)) for key, text in json.load(file).items())
    return Tensor(shape, dtype.name, partial(_read, archive, member))


def _read(archive: ZipFile, member: ZipInfo) -> Array:
    with undamaged(_KIND), archive.open(member) as file:
        return npy.read_array(file, allow_pickle=False)


def write(arrays: Mapping[str, Array], header: Header, path: Path) -> None:
    notes = dict(header.notes)
    extra = {METADATA: np.frombuffer(notes.pop(FORMAT).encode(), np.uint8)} if not header.hidden else {}
    smallest = min(arrays, key=lambda name: arrays[name].size)
    # np.savez takes names as keywords, so some names would be its options.
    with ZipFile(path, "w") as archive:
        for name, array in {**arrays, **extra}.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                npy.write_array(file, array, allow_pickle=False)
                if notes and name == smallest:  # NumPy reads no further than an array's values
                    file.write((METADATA + json.dumps(notes)).encode())
