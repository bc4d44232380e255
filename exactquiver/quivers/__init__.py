"""Quivers, their representations, changes of basis, morphisms and the decomposition W = Q·R + U."""

from exactquiver.quivers.basis_change import BasisChange
from exactquiver.quivers.building import read_seed
from exactquiver.quivers.decomposition import Decomposition
from exactquiver.quivers.decomposition import Factorisation
from exactquiver.quivers.decomposition import decompose
from exactquiver.quivers.decomposition import restriction
from exactquiver.quivers.morphism import Morphism
from exactquiver.quivers.morphism import hom_basis
from exactquiver.quivers.quiver import Dims
from exactquiver.quivers.quiver import Edge
from exactquiver.quivers.quiver import Immutable
from exactquiver.quivers.quiver import Quiver
from exactquiver.quivers.quiver import Vertex
from exactquiver.quivers.quiver import edge_name
from exactquiver.quivers.representation import Representation
from exactquiver.quivers.steps import Step
from exactquiver.quivers.steps import Steps
