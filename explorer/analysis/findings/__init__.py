"""What bounds a run, and what in the kernel costs time, in plain words."""

from explorer.analysis.findings.bound import Headline, format_seconds, headline
from explorer.analysis.findings.evidence import Finding
from explorer.analysis.findings.ranking import find

__all__ = ["Finding", "Headline", "find", "format_seconds", "headline"]
