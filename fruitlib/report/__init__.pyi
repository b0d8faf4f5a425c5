from .advice import costs, doubtful_labels, learning_curve, more_data, show_doubts
from .evidence import Evidence, estimate
from .figures import COLOURS, dots, pictures, show
from .grading import answer, confusion, protocol
from .intervals import Bootstrap, Estimate, balanced_accuracy, dice, lead
from .page import banner, gallery, quote, say, source, start_page, table
from .results import record, recorded
from .verdicts import effect, figure_beside, judge, read_claims

__all__ = [
    "COLOURS",
    "Bootstrap",
    "Estimate",
    "Evidence",
    "answer",
    "balanced_accuracy",
    "banner",
    "confusion",
    "costs",
    "dice",
    "dots",
    "doubtful_labels",
    "effect",
    "estimate",
    "figure_beside",
    "gallery",
    "judge",
    "lead",
    "learning_curve",
    "more_data",
    "pictures",
    "protocol",
    "quote",
    "read_claims",
    "record",
    "recorded",
    "say",
    "show",
    "show_doubts",
    "source",
    "start_page",
    "table",
]
