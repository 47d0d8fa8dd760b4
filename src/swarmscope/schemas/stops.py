"""The values of `error` which say that someone stopped the work, and not that it went wrong."""

from swarmscope.schemas.events import Event

INTERRUPTED = "interrupted"  # on a `user` turn without text: the person pressed Esc
REFUSED = "refused"  # on a result: a person, or their rules, did not let the call run
CANCELLED = "cancelled"  # on a result: the call was given up, after Esc or because another of its batch failed


def is_interruption(event: Event) -> bool:
    return event.kind == "user" and event.error == INTERRUPTED


def was_stopped(result: Event) -> bool:
    """Such a result says nothing about the tool, and its text is the program's own."""
    return result.error in (REFUSED, CANCELLED)
