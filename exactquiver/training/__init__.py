"""Losses, gradients and descent."""

from exactquiver.training.descent import Run, descend, step, train
from exactquiver.training.loss import Gradient, Loss
from exactquiver.training.objective import Objective
from exactquiver.training.optimisers import Adam, Optimiser
