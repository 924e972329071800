"""The root of Passdown's errors, and those about data and input."""


class PassdownError(Exception):
    """Every error that Passdown raises on purpose derives from this."""


class ContractError(PassdownError, ValueError):
    """An entry, handoff or receipt breaks the contract. The message names the field."""


class VersionError(ContractError):
    """The data was written by a newer, incompatible Passdown."""


class TranscriptError(PassdownError, ValueError):
    """The input cannot be read as a transcript. The message names the cause."""


class UsageError(PassdownError, ValueError):
    """An argument has a value that cannot work."""


class UnknownEntry(PassdownError, LookupError):
    """No entry has this id."""


class BriefTooSmall(PassdownError, ValueError):
    """The task and the declared rules, which are never cut, do not fit the size given."""

    def __init__(self, needed: int, limit: int, unit: str) -> None:
        super().__init__(needed, limit, unit)
        self.needed = needed
        self.limit = limit
        self.unit = unit

    def __str__(self) -> str:
        return (
            f"this brief needs at least {self.needed} {self.unit}, and the limit is {self.limit}: "
            "the task and declared rules are never cut, so raise the limit"
        )
