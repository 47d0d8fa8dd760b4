"""Errors whose message is meant for the user, and is shown without a traceback."""

from pydantic import ValidationError


class SwarmscopeError(Exception):
    """Something failed for a reason that the user can act on."""


class SettingsError(SwarmscopeError):
    """A flag, variable or settings file is wrong."""


class BadEventError(SwarmscopeError, ValueError):
    """An input cannot be used as an event."""


def explain(error: ValidationError) -> str:
    """Name each wrong field and its fault, without quoting values, which may be secret."""
    faults = []
    for fault in error.errors(include_url=False, include_input=False)[:5]:
        field = ".".join(str(part)[:60] for part in fault["loc"])
        message = fault["msg"].removeprefix("Value error, ")
        faults.append(f"{field}: {message}" if field else message)
    return "; ".join(faults)
