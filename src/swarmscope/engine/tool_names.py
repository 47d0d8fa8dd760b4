"""What a tool's name tells, however it is spelled."""

from swarmscope.reading.words import is_among, name_words  # noqa: F401

_READING = {
    *("get", "list", "read", "search", "find", "fetch", "query", "lookup", "look", "check", "view", "show", "describe"),
    *("count", "browse", "retrieve", "inspect", "preview", "validate", "verify", "calculate", "estimate", "track"),
}
_STARTING = {"spawn", "delegate", "subagent", "subtask", "agent", "handoff", "fork", "worker", "coworker"}


def only_reads(tool: str | None) -> bool:
    return not _READING.isdisjoint(name_words(tool))


def starts_agents(tool: str | None) -> bool:
    return name_words(tool) == ("task",) or not (_STARTING.isdisjoint(name_words(tool)) or only_reads(tool))
