"""The .safetensors container."""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from exactquiver.arithmetic import Array
from exactquiver.errors import Error
from exactquiver.files.damage import undamaged
from exactquiver.files.tensors import Contents, Header, Tensor, decoded, stored_type

_DTYPES = {"BF16": "bfloat16", "F16": "float16", "F32": "float32", "F64": "float64", "BOOL": "bool"}
_DTYPES |= {f"{kind[0].upper()}{bits}": f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)}


@contextmanager
def opened(path: Path) -> Iterator[Contents]:
    """The library checks the header against the file. We read the values, since its NumPy loader has no bfloat16."""
    with path.open("rb") as file:
        with undamaged("a safetensors file"), safe_open(path, "numpy") as checked:
            notes = checked.metadata() or {}
        length = int.from_bytes(file.read(8), "little")
        header = json.loads(file.read(length))
        header.pop("__metadata__", None)
        tensors = {}
        for name, entry in sorted(header.items()):  # the library groups them by type, which is no module's order
            shape, dtype = tuple(entry["shape"]), _DTYPES.get(entry["dtype"], entry["dtype"])
            start = 8 + length + entry["data_offsets"][0]
            tensors[name] = Tensor(shape, dtype, partial(_read, file, start, shape, dtype))
        # `save_model` keeps one name of a shared tensor, and lists each other name in the header, with the one it kept.
        aliases = {
            name: kept
            for name, kept in notes.items()
            if kept in tensors and name not in tensors and ("." in name or name in ("weight", "bias", "shift"))
        }
        tensors |= {name: tensors[kept] for name, kept in aliases.items()}
        yield Contents(tensors, Header({key: notes[key] for key in notes.keys() - aliases.keys()}, aliases=aliases))


def _read(file: BinaryIO, start: int, shape: tuple[int, ...], dtype: str) -> Array:
    file.seek(start)
    return decoded(np.fromfile(file, stored_type(dtype).newbyteorder("<"), math.prod(shape)), dtype).reshape(shape)


def write(arrays: Mapping[str, Array], header: Header, path: Path) -> None:
    # The library writes an array's memory as it lies, whatever its strides.
    contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items() if name not in header.aliases}
    try:
        save_file(contiguous, path, {**header.notes, **header.aliases} or None)
    except SafetensorError as error:
        raise Error(f"{error}.") from None
