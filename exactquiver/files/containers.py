"""Which format a file is in: by its content when it is read, and by its suffix when it is written."""

import pickle
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

from exactquiver.arithmetic import Array
from exactquiver.errors import Error
from exactquiver.files import npz_format, pt_format, safetensors_format
from exactquiver.files.damage import undamaged
from exactquiver.files.tensors import Header


class Container(NamedTuple):
    opened: Callable[[Path], AbstractContextManager[Any]]
    """Gives a file's `Contents`, or the checkpoint in it, whose tensors can be read until it is closed."""
    write: Callable[[Mapping[str, Array], Header, Path], None]


SAFETENSORS = Container(safetensors_format.opened, safetensors_format.write)
NPZ = Container(npz_format.opened, npz_format.write)
PT = Container(pt_format.opened, pt_format.write)
CONTAINERS = {".safetensors": SAFETENSORS, ".npz": NPZ, ".pt": PT, ".pth": PT}

_SAFETENSORS = b"\0\0\0\0{"
"""The end of the header's length, and the start of the header."""
_LFS = b"version https://git-lfs"
_OLDER_PT = tuple(pickle.dumps(pt_format.MAGIC, protocol) for protocol in range(pickle.HIGHEST_PROTOCOL + 1))


def of_suffix(path: Path, also: Mapping[str, Container]) -> Container | None:
    """The container to write, or None for JSON. `also` gives it for further suffixes."""
    suffix, known = path.suffix.lower(), {**also, **CONTAINERS}
    if suffix != ".json" and suffix not in known:
        raise Error(f"the name of a network file must end in .json, {', '.join(filter(None, known))} or .onnx.")
    return known.get(suffix)


def is_onnx(path: Path) -> bool:
    """Whether a file to be read is an ONNX model. That starts with field 1 of a protocol buffer, a small number."""
    head = _head(path)
    if head[:1] == b"\x08" and head[4:9] != _SAFETENSORS:
        return True
    others = (b"{", b"PK\3\4", _LFS, *_OLDER_PT)
    return path.suffix.lower() == ".onnx" and not head.startswith(others) and head[4:9] != _SAFETENSORS


def _head(path: Path) -> bytes:
    if not path.is_file():  # a pipe can be read only once
        return b""
    with path.open("rb") as file:
        return file.read(64)


def of_content(path: Path) -> Container | None:
    """The container of a file, or None for JSON. If its first bytes don't tell, its suffix says who reports that."""
    head = _head(path)
    if head[4:9] == _SAFETENSORS:
        return SAFETENSORS
    if head.startswith(b"PK\3\4"):
        with undamaged("a zip archive"), ZipFile(path) as archive:
            names = archive.namelist()
        if any(name.endswith("/data.pkl") for name in names):
            return PT
        if any(name.endswith(".npy") for name in names):
            return NPZ
        raise Error("it is a zip archive that neither torch.save nor np.savez wrote. If it holds a model, unpack it.")
    if head.startswith(_OLDER_PT):
        return PT
    if head.startswith(_LFS):
        raise Error("it is a Git LFS pointer, and not the file itself. Fetch that with `git lfs pull`.")
    suffix = path.suffix.lower()
    if suffix == ".json" or (head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{") and b"\0" not in head):
        return None
    if suffix not in CONTAINERS and head:
        raise Error(
            "it is not JSON, ONNX, safetensors, an .npz file or a file from torch.save. Save it as one of those."
        )
    return CONTAINERS.get(suffix)
