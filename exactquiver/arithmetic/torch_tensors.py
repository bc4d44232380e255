"""PyTorch's tensors as arrays, without importing it.

Sparse ones are filled in here, since `to_dense` trusts their indices: a wrong one can end the process.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from exactquiver.arithmetic.matrix import Array
from exactquiver.errors import Error

RESOLUTIONS = {"bfloat16": 2.0**-7, "float16": 2.0**-10, "float32": 2.0**-23, "float64": 2.0**-52}


def dtype_name(tensor: Any) -> str:
    return str(getattr(tensor, "dtype", "")).removeprefix("torch.")


def tensor_values(tensor: Any) -> Array:
    """A tensor on any device as an array, which may share its memory. bfloat16, which NumPy lacks, becomes float32."""
    if tensor.is_meta:
        raise Error("it is on the meta device, so it has no values.")
    tensor, layout = tensor.detach().cpu(), str(tensor.layout)
    if layout == "torch.sparse_coo":
        parts = [tensor._indices(), tensor._values()]
    elif layout in ("torch.sparse_csr", "torch.sparse_bsr"):
        parts = [tensor.crow_indices(), tensor.col_indices(), tensor.values()]
    elif layout in ("torch.sparse_csc", "torch.sparse_bsc"):
        parts = [tensor.ccol_indices(), tensor.row_indices(), tensor.values()]
    else:
        try:
            return (tensor.float() if dtype_name(tensor) == "bfloat16" else tensor).numpy(force=True)
        except (TypeError, RuntimeError):
            raise Error(f"NumPy can't hold a {layout} tensor of {tensor.dtype}. Make it dense float32.") from None
    return densified(layout, tuple(tensor.shape), list(map(tensor_values, parts)))


def densified(layout: str, shape: tuple[int, ...], parts: Sequence[Array]) -> Array:
    """A sparse tensor from its indices and then its values. Values at one index add up."""
    *indices, values = parts
    try:
        if layout == "torch.sparse_coo":
            return _scattered(shape, tuple(indices[0]), values)
        pointers, within = indices
        blocks = values if layout in ("torch.sparse_bsr", "torch.sparse_bsc") else values[:, None, None]
        _, height, width = blocks.shape
        grid, by_column = (shape[0] // height, shape[1] // width), layout.endswith("c")
        if pointers[0] != 0 or pointers[-1] != len(within) or (np.diff(pointers) < 0).any():
            raise ValueError
        lines = np.repeat(np.arange(grid[by_column]), np.diff(pointers))
        dense = _scattered((*grid, height, width), (within, lines) if by_column else (lines, within), blocks)
        return dense.swapaxes(1, 2).reshape(shape)
    except (ValueError, TypeError, IndexError, ZeroDivisionError):
        raise Error(f"it is sparse, and its indices don't fit its shape {shape}. Build or save it again.") from None


def _scattered(shape: tuple[int, ...], indices: tuple[Array, ...], values: Array) -> Array:
    sparse, dense = shape[: len(indices)], shape[len(indices) :]
    cells = np.ravel_multi_index(indices, sparse)  # which, unlike indexing, refuses a negative index
    if values.shape != (len(cells), *dense):
        raise ValueError
    result = np.zeros((math.prod(sparse), *dense), values.dtype)
    with np.errstate(all="ignore"):  # the caller refuses a sum that isn't finite
        np.add.at(result, cells, values)
    return result.reshape(shape)
