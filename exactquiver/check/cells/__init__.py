"""The decision for piecewise linear networks, by splitting the input space into cells."""

from exactquiver.check.cells.decision import by_cells
