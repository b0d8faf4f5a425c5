from .evidence import Evidence, all_evidence, estimate, joint_banner
from .prose import quote
from .records import recorded
from .verdicts import effect, figure_beside, judge, read_claims

__all__ = [
    "Evidence",
    "all_evidence",
    "effect",
    "estimate",
    "figure_beside",
    "joint_banner",
    "judge",
    "quote",
    "read_claims",
    "recorded",
]
