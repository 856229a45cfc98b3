"""Step 2 of PLENARY: how much each feature contributed to each output of a model, record by record."""

from .explanation import explain

__all__ = ["explain"]
