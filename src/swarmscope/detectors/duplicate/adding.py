"""Whether doing a thing twice leaves two of it."""

from enum import Enum

from swarmscope.detectors.duplicate import DuplicateSettings
from swarmscope.engine.calls import Call
from swarmscope.engine.step import Step
from swarmscope.reading import lexicon
from swarmscope.reading.effects import tool_words
from swarmscope.reading.words import is_among, name_words
from swarmscope.schemas.engine_settings import matching_tier

_ADDING, _IDEMPOTENT, _VAGUE, _UNDOING = (
    lexicon.words(f"repeats.{name}") for name in ("adding", "idempotent", "vague", "undoing")
)
_IDEMPOTENCY_KEY = lexicon.phrases("repeats.idempotency_keys")


class Adds(Enum):
    NOTHING = 0
    PERHAPS = 1  # if its results say so, and name different ids
    LIKELY = 2  # if its results name different ids
    SURELY = 3


def adds(step: Step, call: Call) -> Adds:
    event, settings, words = step.event, step.options(DuplicateSettings), tool_words(call.tool)
    if is_among(call.tool, settings.harmless) or step.reading("loop").get("repeatable"):
        return Adds.NOTHING
    if not words or not step.facts.arguments:
        return Adds.NOTHING  # without arguments, two calls cannot be told apart
    if any(_IDEMPOTENCY_KEY.match("".join(name_words(name)).removeprefix("x")) for name, _ in step.facts.arguments):
        return Adds.NOTHING
    if is_among(call.tool, settings.tools):
        return Adds.SURELY
    tier = event.tier or matching_tier(step.settings.gate.tiers, event.tool, event.target) or event.client_tier
    if tier == "T0" or call.programs or call.check or call.effect in ("read", "note", "delegate", "destroy"):
        return Adds.NOTHING
    if call.effect != "spend" and not _IDEMPOTENT.isdisjoint(words):
        return Adds.NOTHING
    if call.effect == "spend" or tier == "T3":
        return Adds.SURELY
    if (call.effect == "send" or not _ADDING.isdisjoint(words)) and _VAGUE.isdisjoint(words):
        return Adds.SURELY
    return Adds.LIKELY if tier == "T2" or call.lasts else Adds.PERHAPS


def undoes(call: Call) -> bool:
    return call.effect == "destroy" or not _UNDOING.isdisjoint(tool_words(call.tool))
