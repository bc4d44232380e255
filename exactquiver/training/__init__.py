"""Losses, gradients and descent."""

from exactquiver.training.descent import Run
from exactquiver.training.descent import descend
from exactquiver.training.descent import step
from exactquiver.training.descent import train
from exactquiver.training.loss import Gradient
from exactquiver.training.loss import Loss
from exactquiver.training.objective import Objective
from exactquiver.training.optimisers import Adam
from exactquiver.training.optimisers import Optimiser
