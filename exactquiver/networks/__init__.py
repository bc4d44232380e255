"""Activations, networks, and the forward and backward sweeps."""

from exactquiver.networks.activations import Activation, Conjugated, Pointwise, Profiled, Radial, innermost
from exactquiver.networks.bounds import error_bound
from exactquiver.networks.network import Network, compress, require_radial
from exactquiver.networks.sweeps import Hook, Parameters, backward, backward_vectors, forward, unhooked
