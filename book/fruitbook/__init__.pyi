from .cards import section_cards, show_cards, show_figures, show_rules
from .evidence import Evidence, all_evidence, estimate, joint_banner
from .prose import quote
from .records import recorded
from .trials import difference, mean_of, on_record, trials_banner
from .verdicts import effect, figure_beside, read_claims

__all__ = [
    "Evidence",
    "all_evidence",
    "difference",
    "effect",
    "estimate",
    "figure_beside",
    "joint_banner",
    "mean_of",
    "on_record",
    "quote",
    "read_claims",
    "recorded",
    "section_cards",
    "show_cards",
    "show_figures",
    "show_rules",
    "trials_banner",
]
