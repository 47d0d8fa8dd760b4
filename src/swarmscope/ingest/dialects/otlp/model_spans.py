"""The events in the span of a model's call, or of an agent's whole answer."""

from collections.abc import Iterator
from itertools import count

from swarmscope.ingest.dialects.dialect import Skipped
from swarmscope.ingest.dialects.otlp import langchain
from swarmscope.ingest.dialects.otlp.calls import Calls
from swarmscope.ingest.dialects.otlp.exchange import Exchange
from swarmscope.ingest.dialects.otlp.ids import content_id
from swarmscope.ingest.dialects.otlp.memory import Memory
from swarmscope.ingest.dialects.otlp.messages import Message, since_last_answer
from swarmscope.ingest.dialects.otlp.spans import Json
from swarmscope.ingest.dialects.otlp.traced import Traced
from swarmscope.ingest.dialects.otlp.turns import Turns


def model_events(traced: Traced, exchange: Exchange, shared: Json, memory: Memory) -> Iterator[Json | Skipped]:
    calls, turns = Calls(traced, shared, memory), Turns(traced, shared, memory)
    if exchange.cut:
        memory.put(not exchange.answer, "answer lost", traced.span.trace)
        yield exchange.cut
    if traced.kind == "model" and langchain.is_housekeeping(traced.metadata):
        # Nobody is spoken to: what comes back is part of the agent's next brief.
        yield Skipped("prompts of a framework's own, such as for a summary")
        text = "\n".join(message.text for message in exchange.answer if message.text)
        yield {"id": traced.event_id(0), "kind": "instructions", "text": text, "usage": exchange.usage}
        return
    if traced.kind == "model":
        for item in _new_turns(traced, exchange.request, shared, calls, turns):
            yield item if isinstance(item, Skipped) else item | {"time": traced.span.start or None}
        turns.note_answer(exchange.answer)
    yield from (skipped for message in exchange.answer for skipped in message.skipped)
    events = list(_answer_events(traced, exchange.answer, calls))
    is_whole_call = traced.span.parent is not None and not exchange.cut and not traced.is_paused
    if not events and traced.kind == "model" and (exchange.answer or is_whole_call):
        events = [{"id": traced.event_id(0), "error": traced.error}]  # it failed, or its content was not captured
    for number, event in enumerate(events):
        yield event if number else event | {"usage": exchange.usage}


def _new_turns(
    traced: Traced, request: list[Message], shared: Json, calls: Calls, turns: Turns
) -> Iterator[Json | Skipped]:
    """What the user and the tools have said since the model's last answer."""
    span, history = traced.span, [message for message in request if message.role != "system"]
    for brief in (message.text for message in request if message.role == "system" and message.text):
        yield {"id": content_id(shared["run"], shared["agent"], brief), "kind": "instructions", "text": brief}
    new = since_last_answer(history)
    asked = {str(call.id): call for message in history for call in message.calls if call.id}
    without_id = iter(history[new - 1].calls if new else ())
    for position, message in enumerate(history[new:], start=new):
        yield from message.skipped
        if result := message.result:
            # A batch of logs can end within the history, where an old result looks new. It keeps its first id.
            logged_from_the_start = span.parent is None and history[0].role == "user"
            place = (logged_from_the_start and result.call_id) or span.id
            own_id = content_id(shared["run"], span.scope, place, position, result.output)
            call = asked.get(str(result.call_id)) if result.call_id else next(without_id, None)
            yield calls.retold_result(own_id, result, call, span.start)
        elif message.role == "user" and message.text:
            # A batch of logs may also start within the history.
            yield from turns.read(message, position, continues=new > 0 or span.parent is None)
        elif message.text:
            yield Skipped("messages of an unknown role")


def _answer_events(traced: Traced, answer: list[Message], calls: Calls) -> Iterator[Json]:
    """Numbered apart from the input: while the model works, the logs of its input are often sent on their own."""
    ids = map(traced.event_id, count())
    asked = {str(call.id): call for message in answer for call in message.calls}
    for message in answer:
        if result := message.result:
            yield calls.retold_result(next(ids), result, asked.get(str(result.call_id)), traced.span.end)
        elif message.text or (message.text is not None and len(answer) == 1 and not message.calls):
            yield {"id": next(ids), "text": message.text}
        for call in message.calls:
            yield calls.action(next(ids), call)[0]
