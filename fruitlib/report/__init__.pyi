from .advice import costs, more_data, show_doubts, unseen
from .figures import COLOURS, dots, pictures, show
from .grading import (
    answer,
    confusion,
    doubtful_labels,
    learning_curves,
    least_sure,
    mistakes,
    overview,
    protocol,
)
from .intervals import Bootstrap, Estimate, balanced_accuracy, dice, lead, over_seeds
from .page import banner, gallery, say, source, start_page, table
from .results import record
from .trade_off import decisions, plot_trade_off, promises

__all__ = [
    "COLOURS",
    "Bootstrap",
    "Estimate",
    "answer",
    "balanced_accuracy",
    "banner",
    "confusion",
    "costs",
    "decisions",
    "dice",
    "dots",
    "doubtful_labels",
    "gallery",
    "lead",
    "learning_curves",
    "least_sure",
    "mistakes",
    "more_data",
    "over_seeds",
    "overview",
    "pictures",
    "plot_trade_off",
    "promises",
    "protocol",
    "record",
    "say",
    "show",
    "show_doubts",
    "source",
    "start_page",
    "table",
    "unseen",
]
