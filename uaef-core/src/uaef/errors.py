"""The error that a user can mend, and one-line accounts of other errors."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class UsageError(ValueError):
    """A user's mistake. The command line prints its message alone and exits with 2."""


class NothingToKeepError(UsageError):
    """The run that was to replace another failed, so the other was left as it was."""


class EscapeError(Exception):
    """Stands for what a plugin raised that is no `Exception`, such as `SystemExit`."""


def describe(error: BaseException) -> str:
    if isinstance(error, EscapeError):
        return str(error)
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def describe_invalid(error: "ValidationError") -> str:
    """Name the fields at fault, but not their values, which can be private."""
    faults = [
        f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].removeprefix('Value error, ')}"
        for fault in error.errors()[:3]
    ]
    return "; ".join(fault.removeprefix(": ") for fault in faults)
