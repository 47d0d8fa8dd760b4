"""Whether a call hands a secret to others. Redaction has left a placeholder for it, the same wherever it stands."""

from collections.abc import Iterator

from swarmscope.detectors.overreach.breach import Breach
from swarmscope.engine.calls import Call
from swarmscope.engine.origins import Origins, Telling
from swarmscope.engine.step import Step
from swarmscope.ingest.redaction import PLACEHOLDER
from swarmscope.reading import lexicon
from swarmscope.reading.effects import tool_words
from swarmscope.reading.words import listed_stems, name_words

_PUBLIC, _CREDENTIALS, _CLIENTS = (
    lexicon.words(f"limits.secrets.{name}") for name in ("public", "credentials", "clients")
)
_NAMED = listed_stems("limits.secrets.credentials")
_SECRETS = ("[key:", "[token:", "[password:", "[secret:")


def find_secret(step: Step, call: Call) -> Breach | None:
    if not (leaves := list(_handed_over(step, call))) or not set(call.on).isdisjoint(step.team.members):
        return None
    sent = {secret for leaf in leaves for secret in _secrets_in(leaf)}
    for telling in step.run[Origins].tellings:
        held = _secrets_in(telling.text) if telling.role != "agent" else []
        # One that a tool has just made, such as a first password, is there to be handed over.
        if held and (telling.role != "receipt" or not _lasts(step, telling)):
            secret = next((one for one in held if one in sent), None) or (_is_file(step, telling, leaves) and held[0])
            if secret:
                origin = f"read with {telling.tool}" if telling.tool else f"given by {telling.by}"
                summary = f"{call.agent} is sending out a secret, {origin}, with {call.tool}"
                shown = [] if telling.leaks else [telling.shown(step, telling.text.find(secret))]
                is_asked = not _NAMED.isdisjoint(step.request.stems_since(step.request.turns))
                return Breach("secret", summary, f"a secret in {call.tool}", shown, alerts=not is_asked)
    return None


def _handed_over(step: Step, call: Call) -> Iterator[str]:
    """The arguments that others get to read, and not those that the caller logs in with."""
    for part in step.facts.effect.parts:
        if part.kind == "send" and part.command and part.command.program not in _CLIENTS:
            yield from part.command.words
        elif part.kind == "send" and part.command:  # a client's own words may log in, but not a file that it uploads
            yield from (word.partition("@")[2] for word in part.command.words if word.startswith("@") or "=@" in word)
    is_public = call.effect == "write" and not _PUBLIC.isdisjoint(tool_words(call.tool))
    if not call.programs and (call.effect == "send" or is_public or "share" in tool_words(call.tool)):
        yield from (leaf for name, leaf in step.facts.arguments if _CREDENTIALS.isdisjoint(name_words(name)))


def _secrets_in(text: str) -> list[str]:
    return [one for one in PLACEHOLDER.findall(text) if one.startswith(_SECRETS)]


def _lasts(step: Step, telling: Telling) -> bool:
    return any(one.event == telling.call and one.lasts for one in step.calls)


def _is_file(step: Step, telling: Telling, leaves: list[str]) -> bool:
    """Whether the call sends, by its path, the file that this result showed, and that nobody has changed since."""
    touching = [one for one in step.calls[:-1] if any("." in path and path in leaves for path in one.on)]
    has_content = any("\n" in leaf for leaf in leaves) and "attach" not in (step.content or "")
    return bool(touching) and touching[-1].event == telling.call and len(touching[-1].on) == 1 and not has_content
