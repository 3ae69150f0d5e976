"""What bounds a run, and what in the kernel costs time, in plain words."""

from explorer.analysis.findings.bound import Headline, closeness, format_seconds, headline
from explorer.analysis.findings.evidence import Finding
from explorer.analysis.findings.ranking import Circumstances, Review, hazards_of, review, suspects

__all__ = [
    "Circumstances",
    "Finding",
    "Headline",
    "Review",
    "closeness",
    "format_seconds",
    "hazards_of",
    "headline",
    "review",
    "suspects",
]
