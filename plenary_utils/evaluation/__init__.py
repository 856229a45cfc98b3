"""Judging sentences, as in section 4.4 of the PLENARY paper: by logic, against each other, and by their readers."""

from .comparison import compare
from .negation import consistency
from .scores import Scores, agreement, score
from .sheets import read_sheets, write_sheet

__all__ = ["Scores", "agreement", "compare", "consistency", "read_sheets", "score", "write_sheet"]
