"""Other tools' handoff files, and Passdown's own portable one."""

from passdown.interchange.errors import InterchangeError
from passdown.interchange.exporting import Exported, export_files
from passdown.interchange.importing import Imported, read_files
from passdown.interchange.portable import HandoffFile, export_handoff, open_handoff, record_receipt

__all__ = [
    "Exported",
    "HandoffFile",
    "Imported",
    "InterchangeError",
    "export_files",
    "export_handoff",
    "open_handoff",
    "read_files",
    "record_receipt",
]
