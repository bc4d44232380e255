"""The network that a module's forward pass computes, by PyTorch's tracer `torch.fx`."""

from __future__ import annotations

import operator
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import torch
from torch import Tensor, fx, nn

from exactquiver.arithmetic import dtype_name, is_whole, located
from exactquiver.errors import Error
from exactquiver.graphs import BATCH, Graph, Signal, depends
from exactquiver.networks import Network
from exactquiver.pytorch.activations import ActivationModule
from exactquiver.pytorch.comparison import accepts, first_tensor, require_same, undisturbed
from exactquiver.pytorch.operations import OPERATIONS
from exactquiver.pytorch.tensors import as_array

_SIDE_BY_SIDE = 8
"""Layers whose widths are added in pairs, for a module that splits its input."""


def trace(module: nn.Module, inputs: int | None) -> Network:
    if isinstance(module, torch.jit.ScriptModule):
        raise Error("a TorchScript module can't be traced.")
    if inputs is not None and (not is_whole(inputs) or inputs < 1):
        raise Error(f"inputs= is the number of inputs in a sample, not {inputs!r}.")
    tracer = _Tracer(int(inputs or _input_width(module)))
    tracer.built.stored_as(dtype_name(first_tensor(module)))
    with undisturbed(module), np.errstate(all="ignore"):
        try:
            # As a part of another module it is called in the usual way, with its hooks and its default arguments.
            tracer.trace(nn.Sequential(module))
        except Error:
            raise
        except Exception as error:
            raise Error(f"the module can't be traced ({type(error).__name__}: {error!s:.200}).") from error
        net = tracer.built.network(tracer.result)
    require_same(module, net, "The tracer missed a step, such as one that changes a tensor in place.")
    return net


def _input_width(module: nn.Module) -> int:
    """The widest input that the module accepts, among the widths that its tensors suggest."""
    shapes = [t.shape for t in (*module.parameters(), *module.buffers()) if t.dim() and t.is_floating_point()]
    layers = [shape[-1] for shape in shapes if len(shape) == 2][:_SIDE_BY_SIDE]
    widths = {shape[-1] for shape in shapes} | {*map(sum, combinations_with_replacement(layers, 2)), sum(layers)}
    # A narrower input could pass by broadcasting.
    width = next((n for n in sorted(widths - {0}, reverse=True) if accepts(module, n)), None)
    if width is None or accepts(module, width + 1):
        kinds = sorted({type(part).__name__ for part in module.modules() if not any(part.children())})
        raise Error(
            f"the module's layers ({', '.join(kinds[:8])}) don't tell how many inputs it takes. It must map a batch of "
            "vectors, of shape (samples, inputs). If it does, give their number as inputs=."
        )
    return width


class _Tracer(fx.Tracer):
    """Gives each node its value as it is recorded, so that a module may branch on shapes."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.built = Graph(BATCH, width)
        self.values: dict[fx.Node, Any] = {}
        self.result: Any = None

    def is_leaf_module(self, m: nn.Module, module_qualified_name: str) -> bool:
        return isinstance(m, ActivationModule)

    def getattr(self, attr: str, attr_val: Any, parameter_proxy_cache: Any) -> Any:
        """Parameters stay tensors, so PyTorch itself computes a pruned or reparametrised weight."""
        return attr_val

    def to_bool(self, obj: fx.Proxy) -> bool:
        if depends(value := self.values[obj.node]):
            raise Error("the module branches on its input's values, so it can't be traced.")
        return bool(value)

    def create_node(self, kind: str, target: Any, args: Any, kwargs: Any, *rest: Any, **options: Any) -> fx.Node:
        node = super().create_node(kind, target, args, kwargs, *rest, **options)
        given: Any = fx.node.map_arg(args, self.values.__getitem__)
        named: Any = fx.node.map_arg(kwargs, self.values.__getitem__)
        if kind == "placeholder":
            self.values[node] = Signal(self.built, (BATCH, self.built.dims[0]), {0: None})
        elif kind == "get_attr":
            self.values[node] = operator.attrgetter(target)(self.root)
        elif kind == "output":
            self.result = given[0]
        elif kind == "call_module":
            part: Any = self.root.get_submodule(target)
            x = given[0] if given else named["v"]
            x.require_vector([-1])
            self.values[node] = x.activated(part.activation, None if part.shift is None else part.shift.item())
        else:
            name = target if kind == "call_method" else target.__name__
            if any(_depends(self.values[source]) for source in node.all_input_nodes):
                self.values[node] = self._applied(name, given, dict(named))
                if name.endswith("_") or named.get("inplace"):
                    self.values[args[0]] = self.values[node]
            elif kind == "call_method":
                self.values[node] = getattr(given[0], name)(*given[1:], **named)
            else:
                self.values[node] = target(*given, **named)
        return node

    def _applied(self, name: str, given: Any, named: dict[str, Any]) -> Any:
        if (operation := OPERATIONS.get(name.strip("_"))) is None:
            raise Error(
                f"the module uses {name!r}, which a network here can't hold. It may have dense layers, sums, "
                "concatenations, activations and normalisation."
            )
        named.pop("inplace", None)
        given, named = fx.node.map_aggregate((given, named), self._constant)
        with located(f"the module's step {name!r}"):
            try:
                return operation(*given, **named)
            except (AttributeError, LookupError, TypeError, ValueError) as error:
                raise Error(f"a network can't hold it with these arguments ({error!s:.120}).") from error

    def _constant(self, value: Any) -> Any:
        if not isinstance(value, Tensor):
            return value
        if not value.is_floating_point():
            return value.numpy(force=True)
        self.built.stored_as(dtype_name(value))
        # A single number keeps its type, which says what decimal it stands for in an activation.
        return value.numpy(force=True) if value.dtype == torch.float32 else as_array(value)


def _depends(value: Any) -> bool:
    return depends(value) or (isinstance(value, list) and any(map(depends, value)))
