"""Losses, gradients and descent."""

from exactquiver.training.descent import descend, step, train
from exactquiver.training.loss import Loss
from exactquiver.training.objective import Objective
from exactquiver.training.optimisers import Optimiser
