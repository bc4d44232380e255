"""Copies between float64 matrices and tensors."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from exactquiver.arithmetic import Array, Matrix
from exactquiver.errors import Error


def as_tensor(matrix: Matrix, dtype: torch.dtype, device: Any) -> Tensor:
    if not isinstance(dtype, torch.dtype) or not dtype.is_floating_point:
        raise Error(f"dtype must be a floating-point type of PyTorch, such as torch.float32, not {dtype!r}.")
    tensor = torch.from_numpy(matrix.array.copy(order="C")).to(dtype)
    if not tensor.isfinite().all():
        raise Error(f"a weight or shift is too large for {dtype}. Use a wider type.")
    return tensor.to(device)


def as_array(tensor: Tensor) -> Array:
    return tensor.detach().to("cpu", torch.float64, copy=True).numpy()
