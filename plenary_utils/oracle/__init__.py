"""The beer paper's classifier: an opaque oracle decides, and a C4.5 tree explains in words."""

from .c45 import C45Classifier
from .folds import beer_folds

__all__ = ["C45Classifier", "beer_folds"]
