"""Every dialect, in the order in which they are tried: one that looks like another comes before it."""

from swarmscope.ingest.dialects import (
    anthropic,
    atif,
    autogen,
    claude_code,
    cloud_events,
    codex,
    copilot_cli,
    events,
    langfuse,
    mini_swe_agent,
    openai_chat,
    openai_responses,
    opencode,
    opentelemetry,
    pi,
    swe_agent,
)
from swarmscope.ingest.dialects.dialect import Dialect
from swarmscope.schemas.errors import SettingsError

DIALECTS = (
    cloud_events.DIALECT,
    atif.DIALECT,
    swe_agent.DIALECT,
    events.DIALECT,
    opentelemetry.DIALECT,
    langfuse.DIALECT,
    claude_code.DIALECT,
    codex.DIALECT,
    pi.DIALECT,
    copilot_cli.DIALECT,
    opencode.DIALECT,
    autogen.DIALECT,
    mini_swe_agent.DIALECT,
    anthropic.DIALECT,
    openai_responses.DIALECT,
    openai_chat.DIALECT,
)
NAMES = sorted(dialect.name for dialect in DIALECTS)


def dialect_named(name: str) -> Dialect:
    if name not in NAMES:
        raise SettingsError(f"input.format: must be one of {', '.join(NAMES)}")
    return next(dialect for dialect in DIALECTS if dialect.name == name)
