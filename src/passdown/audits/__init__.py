"""What each handoff lost, which of its parts mattered, and which pattern would suit the work."""

from passdown.audits.auditing import audit, audit_handoff
from passdown.audits.following import Sighting, Trail
from passdown.audits.hops import Hop
from passdown.audits.losses import KINDS, Kind, Loss
from passdown.audits.marks import Span, marked
from passdown.audits.reports.report import Report

__all__ = ["KINDS", "Hop", "Kind", "Loss", "Report", "Sighting", "Span", "Trail", "audit", "audit_handoff", "marked"]
