"""What a network's symmetries allow: aligning two networks, bounding their distance, and compression."""

from exactquiver.symmetry.alignment import align
from exactquiver.symmetry.bounds import error_bound
from exactquiver.symmetry.equivalence import Matching, matchings
from exactquiver.symmetry.freedom import same_activations
from exactquiver.symmetry.narrowing import compress, compression, listed, sentence
from exactquiver.symmetry.pruning import Removal
