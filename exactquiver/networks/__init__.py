"""Activations, networks, and the forward and backward sweeps."""

from exactquiver.networks.activations import Activation
from exactquiver.networks.activations import Conjugated
from exactquiver.networks.activations import Pointwise
from exactquiver.networks.activations import Profiled
from exactquiver.networks.activations import Radial
from exactquiver.networks.activations import innermost
from exactquiver.networks.bounds import error_bound
from exactquiver.networks.network import Network
from exactquiver.networks.network import compress
from exactquiver.networks.network import require_radial
from exactquiver.networks.sweeps import Hook
from exactquiver.networks.sweeps import Parameters
from exactquiver.networks.sweeps import backward
from exactquiver.networks.sweeps import backward_vectors
from exactquiver.networks.sweeps import forward
from exactquiver.networks.sweeps import unhooked
