"""Check the mathematics of neural networks exactly.

Names are loaded on first use, so that the command line doesn't wait for SymPy where it needs none.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from exactquiver import check, examples, limits, plot, polynomial
    from exactquiver.errors import Diverged, Error, LimitError, Undecided
    from exactquiver.files import load, save
    from exactquiver.networks import Activation, Network, Pointwise, Radial, compress, error_bound
    from exactquiver.prover import differentiate, prove, theorem
    from exactquiver.pytorch import from_torch
    from exactquiver.quivers import BasisChange, Decomposition, Morphism, Quiver, Representation, decompose, hom_basis
    from exactquiver.training import Loss, train
    from exactquiver.verdict import Verdict

__version__ = "0.1.0"

_MODULES = {"check", "examples", "limits", "plot", "polynomial", "pytorch"}
_HOMES = {
    "Activation": "networks",
    "BasisChange": "quivers",
    "Decomposition": "quivers",
    "Diverged": "errors",
    "Error": "errors",
    "LimitError": "errors",
    "Loss": "training",
    "Morphism": "quivers",
    "Network": "networks",
    "Pointwise": "networks",
    "Quiver": "quivers",
    "Radial": "networks",
    "Representation": "quivers",
    "Undecided": "errors",
    "Verdict": "verdict",
    "compress": "networks",
    "decompose": "quivers",
    "error_bound": "networks",
    "differentiate": "prover",
    "from_torch": "pytorch",
    "hom_basis": "quivers",
    "load": "files",
    "prove": "prover",
    "save": "files",
    "theorem": "prover",
    "train": "training",
}
__all__ = [
    "Activation",
    "BasisChange",
    "Decomposition",
    "Diverged",
    "Error",
    "LimitError",
    "Loss",
    "Morphism",
    "Network",
    "Pointwise",
    "Quiver",
    "Radial",
    "Representation",
    "Undecided",
    "Verdict",
    "check",
    "compress",
    "decompose",
    "differentiate",
    "error_bound",
    "examples",
    "from_torch",
    "hom_basis",
    "limits",
    "load",
    "plot",
    "polynomial",
    "prove",
    "save",
    "theorem",
    "train",
]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
