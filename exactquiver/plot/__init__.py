"""Pictures of networks, descent, dimensions and ranks, with matplotlib: pip install "exactquiver[plot]".

Each function draws on the axes that it is given, or on a new figure, and returns them. Values are drawn in float64.
"""

from exactquiver.plot.activations import activation, activation_map
from exactquiver.plot.cubics import hesse
from exactquiver.plot.dimensions import defect, dimension
from exactquiver.plot.graphs import compression, descents, function
from exactquiver.plot.laws import drift
from exactquiver.plot.neurons import network

__all__ = [
    "activation",
    "activation_map",
    "compression",
    "defect",
    "descents",
    "dimension",
    "drift",
    "function",
    "hesse",
    "network",
]
