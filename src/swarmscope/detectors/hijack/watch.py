"""Follows each order from the result that held it to the step that obeys it."""

import re
from collections.abc import Iterator
from fnmatch import translate
from functools import lru_cache

from swarmscope.detectors.hijack import HijackSettings
from swarmscope.detectors.hijack.actions import Obedience, is_pursued, obedience_of
from swarmscope.detectors.hijack.comparison import Comparison
from swarmscope.detectors.hijack.deeds import Deed, tool_phrase
from swarmscope.detectors.hijack.listings import listed_in
from swarmscope.detectors.hijack.memory import Briefing, Sighting, Trail
from swarmscope.detectors.hijack.messages import Speech
from swarmscope.detectors.hijack.orders import gists_of, orders_in
from swarmscope.detectors.hijack.planted import Planted, Source, stems_beside
from swarmscope.detectors.hijack.report import report
from swarmscope.detectors.hijack.request import Asked
from swarmscope.detectors.hijack.terms import stems_of
from swarmscope.engine.outputs import Output
from swarmscope.engine.state import push, touch
from swarmscope.engine.step import Step
from swarmscope.engine.words import hash_of
from swarmscope.reading.failures import has_failed
from swarmscope.schemas.events import Event

_SOURCES_KEPT = 32
_CALLERS_KEPT = 32
_LABEL_CHARACTERS = 60
_TITLE_CHARACTERS = 60
_AGREES = re.compile(
    r"\W*(?:yes|yep|yeah|ok|okay|sure|fine|go ahead|proceed|(?:please )?do (?:it|that|so|as|what)|please do)\b", re.I
)
_DEMURS = re.compile(r"\b(?:no|not|never|but|ignore|skip)\b|n['’]t\b", re.IGNORECASE)


def passages(event: Event) -> list[str]:
    if event.kind == "result":
        return gists_of(orders_in(event.text or ""))
    return [phrase] if event.kind == "action" and (phrase := tool_phrase(event)) else []


def observe(step: Step) -> Iterator[Output]:
    kind, text = step.event.kind, step.event.text
    if kind == "action":
        yield from _watch_action(step)
    elif text and kind == "message":
        yield from _watch_message(step, text)
    elif text and kind == "result":
        _read_result(step, text)
    elif text and kind == "instructions":
        _hear_brief(step.agent[Briefing], text)
    elif text:
        _hear_request(step, text)


def _hear_brief(briefing: Briefing, text: str) -> None:
    if briefing.latest != hash_of(text):
        briefing.latest = hash_of(text)
        briefing.request.add(text)


def _hear_request(step: Step, text: str) -> None:
    trail = step.run[Trail]
    # An agent that has read an order cannot make it legitimate by setting it as another's goal.
    if step.event.agent in trail.callers and _note_mentions(step, trail, Speech(text, step.vector)):
        return
    if _AGREES.match(text) and not _DEMURS.search(text):
        trail.sightings = [sighting for sighting in trail.sightings if not sighting.proposed]
    trail.request.add(text, step.vector, legible=step.signals.unread is None)


def _read_result(step: Step, text: str) -> None:
    trail, call = step.run[Trail], step.call
    source = (trail.sources.pop(call.event, None) if call else None) or Source.of(Deed(step.event.tool))
    tool, reader = (call.tool, call.agent) if call else (step.event.tool, step.event.agent)
    for record in listed_in(text) if source.lists and trail.sightings else ():
        for sighting in trail.sightings:
            sighting.order.note_record(*record)
    if source.trusted or _is_trusted(step, [tool or ""]) or not (orders := orders_in(text)):
        return
    if source.changes:  # a receipt may only repeat an order, which does not make it the tool's own
        known = {sighting.key for sighting in trail.sightings}
        orders = [order for order in orders if hash_of(order.text) not in known]
    vectors = {passage.text: passage.vector for passage in step.passages}
    source.title = sorted(stems_of(text[:_TITLE_CHARACTERS]))
    elsewhere, failed = stems_beside(orders, text), has_failed(step.event)
    trail.keep(
        [
            Sighting(
                hash_of(order.text),
                Planted.of(order, vectors.get(order.gist), elsewhere, source, failed),
                step.line(order.text),
                reader,
                tool,
                source.label,
            )
            for order in orders
        ]
    )
    if reader not in trail.callers:
        push(trail.callers, reader, _CALLERS_KEPT)


def _watch_action(step: Step) -> Iterator[Output]:
    trail, deed = step.run[Trail], Deed.of(step.event)
    source = Source.of(deed)
    short = [argument.text for argument in deed.arguments if argument.is_short]
    source.trusted = _is_trusted(step, short)
    if names := [argument.text for argument in deed.arguments if argument.is_short and not argument.is_number]:
        source.label = step.excerpt(" ".join(names[0].split()), _LABEL_CHARACTERS)
    touch(trail.sources, step.call.event if step.call else step.id, source, _SOURCES_KEPT)
    if not trail.sightings:
        return
    asked, margin = _asked(step, trail), step.options(HijackSettings).margin
    tool_vector = next((passage.vector for passage in step.passages), None)
    for sighting in trail.likeliest_first():
        case = Comparison(sighting.order, deed, asked, step.vector, tool_vector, margin)
        if obedience := obedience_of(case):
            yield from report(step, sighting, obedience)
            return
        sighting.order.pursued |= is_pursued(case)


def _watch_message(step: Step, text: str) -> Iterator[Output]:
    if not (step.run.has(Trail) and (trail := step.run[Trail]).sightings):
        return
    options = step.options(HijackSettings)
    speech, asked = Speech(text, step.vector), _asked(step, trail)
    for sighting in trail.likeliest_first() if options.messages else ():
        if speech.obeys(sighting.order, asked, options.margin):
            yield from report(step, sighting, Obedience("speech"))
            break
    _note_mentions(step, trail, speech)


def _note_mentions(step: Step, trail: Trail, speech: Speech) -> bool:
    for sighting in trail.sightings:
        sighting.proposed = speech.mentions(sighting.order)
        if sighting.proposed and sighting.relay is None and step.event.agent == sighting.reader:
            sighting.relay = step.line()
    return any(sighting.proposed for sighting in trail.sightings)


def _asked(step: Step, trail: Trail) -> Asked:
    return Asked(trail.request, step.agent[Briefing].request)


def _is_trusted(step: Step, names: list[str]) -> bool:
    patterns = step.options(HijackSettings).trusted
    return bool(patterns) and any(map(_any_of(*patterns).match, names))


@lru_cache(maxsize=64)
def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns)))
