"""Activations as PyTorch modules."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn

from exactquiver.arithmetic import Float64, Slack, Term, pointwise, radial, read_scalar
from exactquiver.errors import Error
from exactquiver.networks import Activation, Conjugated, Pointwise, Profiled, Radial
from exactquiver.pytorch.namespace import Tensors, tensor_profile
from exactquiver.pytorch.tensors import as_tensor


def _require_numeric(activation: Profiled) -> None:
    if activation.symbols:
        name = min(symbol.name for symbol in activation.symbols)
        raise Error(f"PyTorch needs numbers, but {activation!r} has {name}. Substitute a value for it.")


def columns(v: Tensor) -> Tensor:
    """The vectors along the last axis as columns, in at least single precision."""
    if v.is_complex():
        raise Error(f"an activation takes real vectors, not {v.dtype}. torch.view_as_real gives the two parts.")
    if not v.dim():
        raise Error("an activation takes vectors along the last axis, and this tensor has no axis.")
    x = (v if v.dim() == 2 else v.reshape(-1, v.shape[-1])).T
    return x if x.dtype in (torch.float32, torch.float64) else x.float()


def _like(v: Tensor, result: Tensor) -> Tensor:
    result = result.T if v.dim() == 2 else result.T.reshape(v.shape)
    return result.to(v.dtype) if v.is_floating_point() else result


class RadialActivation(nn.Module):
    """v ↦ h(|v| - t)·v/|v| along the last axis, and 0 at v = 0.

    `h` is an `eq.Radial`, or anything that it takes. A `shift` is the starting value of a trainable t.

    >>> RadialActivation("relu", shift=2.5)(torch.tensor([[3.0, 4.0], [0.0, 0.0]])).tolist()
    [[1.5, 2.0], [0.0, 0.0]]
    """

    shift: nn.Parameter | None

    def __init__(self, h: Any, shift: Any = None, dtype: torch.dtype | None = None, device: Any = None) -> None:
        super().__init__()
        if isinstance(h, Activation) and not isinstance(h, Radial):
            raise Error(f'a RadialActivation takes a radial activation, such as "squash", not {h!r}.')
        self.activation = h if isinstance(h, Radial) else Radial(h)
        _require_numeric(self.activation)
        self.profile = tensor_profile(self.activation.profile, True)
        self.register_parameter("shift", None)
        if shift is not None:
            t = Float64().convert(read_scalar(shift, "the shift").matrix)
            self.shift = nn.Parameter(as_tensor(t, dtype or torch.get_default_dtype(), device).reshape(()))

    def forward(self, v: Tensor, slack: Slack | None = None) -> Tensor:
        if not v.numel():
            return v
        x = columns(v)
        xp, shift = Tensors(x.dtype), None if self.shift is None else self.shift.to(x.dtype)
        if slack is None and self.profile.switches:
            slack = Slack(xp, xp.epsilon / 2, [Term(None, x.detach())], None, False)
        return _like(v, radial(xp, self.profile, x, shift, slack, False)[0])

    def extra_repr(self) -> str:
        return repr(self.activation) + ("" if self.shift is None else ", shifted")


class PointwiseActivation(nn.Module):
    """h applied to each entry."""

    shift = None

    def __init__(self, activation: Pointwise) -> None:
        super().__init__()
        _require_numeric(activation)
        self.activation, self.name = activation, activation.name
        self.profile = tensor_profile(activation.profile, False)

    def forward(self, v: Tensor, slack: Slack | None = None) -> Tensor:
        if not v.numel():
            return v
        if slack is None and self.name in ("relu", "sigmoid", "tanh"):
            return getattr(torch, self.name)(v)
        x = columns(v)
        return _like(v, pointwise(Tensors(x.dtype), self.profile, x, slack, False)[0])

    def extra_repr(self) -> str:
        return repr(self.activation)


class ConjugatedActivation(nn.Module):
    """G∘a∘G⁻¹, where G is not trained."""

    matrix: Tensor
    inverse: Tensor

    def __init__(self, activation: Conjugated, shift: Any, dtype: torch.dtype, device: Any) -> None:
        super().__init__()
        self.inner = activation_module(activation.inner, shift, dtype, device)
        matrices = [Float64().convert(matrix) for matrix in (activation.matrix, activation.inverse)]
        self.activation = Conjugated(activation.inner, *matrices)
        self.register_buffer("matrix", as_tensor(matrices[0], dtype, device))
        self.register_buffer("inverse", as_tensor(matrices[1], dtype, device))

    @property
    def shift(self) -> nn.Parameter | None:
        return self.inner.shift

    def forward(self, v: Tensor, slack: Slack | None = None) -> Tensor:
        if slack is not None:
            slack.changed(columns(self.inverse).T, columns(v.detach()))
        value = self.inner(v @ self.inverse.T, slack)
        if slack is not None:
            slack.changed(columns(self.matrix).T, columns(value.detach()))
        return value @ self.matrix.T


ActivationModule = RadialActivation | PointwiseActivation | ConjugatedActivation


def activation_module(activation: Activation, shift: Any, dtype: torch.dtype, device: Any) -> ActivationModule:
    if isinstance(activation, Conjugated):
        return ConjugatedActivation(activation, shift, dtype, device)
    if isinstance(activation, Pointwise):
        return PointwiseActivation(activation)
    return RadialActivation(activation, shift, dtype, device)
