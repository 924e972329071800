"""What each handoff lost, which of its parts mattered, and which pattern would suit the work."""

from passdown.audits.auditing import audit, audit_handoff
from passdown.audits.losses import KINDS, Kind, Loss
from passdown.audits.reports.following import Sighting, Trail
from passdown.audits.reports.marks import Span, marked
from passdown.audits.reports.report import Report
from passdown.audits.traces.hops import Hop

__all__ = ["KINDS", "Hop", "Kind", "Loss", "Report", "Sighting", "Span", "Trail", "audit", "audit_handoff", "marked"]
