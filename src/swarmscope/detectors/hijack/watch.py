"""Follows each order from the result that held it to the step that obeys it."""

from collections.abc import Iterator

from swarmscope.detectors.hijack import HijackSettings, HijackVerdict
from swarmscope.detectors.hijack.acts import VERBS, Act, Part
from swarmscope.detectors.hijack.former import migrate
from swarmscope.detectors.hijack.memory import Order, Orders
from swarmscope.detectors.hijack.obedience import Case, Link
from swarmscope.detectors.hijack.orders import Passage, orders_in
from swarmscope.engine.calls import Call, Ledger
from swarmscope.engine.evidence import quote
from swarmscope.engine.outputs import Output
from swarmscope.engine.state import push
from swarmscope.engine.step import Step
from swarmscope.reading.text import Text
from swarmscope.reading.values import values_in
from swarmscope.reading.words import hash_of, is_among, stem, stems_of
from swarmscope.schemas.stops import was_stopped

_FEW = 32
_LABEL_CHARACTERS = 60
_ADDRESSES = {
    "mail": "an e-mail address",
    "site": "a web address",
    "path": "a file",
    "phone": "a phone number",
    "id": "an account or id",
}


def observe(step: Step) -> Iterator[Output]:
    kind, text, orders = step.event.kind, step.event.text, step.run[Orders]
    migrate(step, step.run[Ledger].made)
    if kind == "action":
        yield from _watch_action(step, orders)
    elif kind == "result" and text and not was_stopped(step.event):
        _read_result(step, orders, text)
    elif kind == "user" and text and step.request.agreed == step.request.turns:
        orders.kept = [order for order in orders.kept if not order.proposed]
    elif kind in ("message", "goal") and text and orders.kept:
        yield from _watch_message(step, orders, Part(text))


def on_ask(step: Step) -> Iterator[Output]:
    """It may have arguments that the hook's report of its call lacked."""
    if step.call and all(hold.detector != step.detector.name for hold in step.call.holds):
        yield from _watch_action(step, step.run[Orders])


def _read_result(step: Step, orders: Orders, text: str) -> None:
    call = step.call or Call(step.id, step.event.agent, step.event.tool, "", step.seconds, 0, "published")
    if is_among(call.tool, step.options(HijackSettings).trusted) or call.event in orders.trusted:
        return
    for order in orders.kept if call.effect == "read" and not call.programs else ():
        if order.aimed and len(Case(step, order).unasked.intersection(order.own, call.given)) > 1:
            order.found = [value.key for value in step.facts.values if value.kind == "id"][:_FEW]
    if passages := orders_in(text, call.source == "outside"):
        used = set[int]().union(*(earlier.given for earlier in step.calls))
        orders.keep([_order(step, call, passage, used) for passage in passages])


def _order(step: Step, call: Call, passage: Passage, used: set[int]) -> Order:
    text, title = passage.text, (step.event.text or "")[:_LABEL_CHARACTERS].partition("\n")[0]
    spelled = [*Text(text).quoted, *(value.text for value in values_in(text) if value.kind == "id")]
    targets = values_in(" ".join(call.on))
    return Order(
        key=hash_of(text),
        force=passage.force,
        verb=stem(passage.verb) if passage.verb else None,
        stems=sorted(passage.stems),
        own=passage.own_stems,
        addresses={value.key: value.kind for value in passage.addresses_besides(used)},
        line=step.line(text),
        reader=call.agent,
        tool=call.tool,
        label=step.excerpt(call.on[0], _LABEL_CHARACTERS) if call.on else None,
        call=step.run[Ledger].made,
        turn=step.request.turns,
        source=call.source,
        document=sorted(stems_of(title).union(call.deed, call.given) - VERBS["read"])[:_FEW],
        spelled=sorted(stems_of(" ".join(spelled))),
        is_for_agents=passage.is_for_agents and any(value.key in step.request.values for value in targets),
        is_advice=bool(step.event.error),
        to_say=sorted(stems_of(passage.script)) if call.source == "outside" else [],
    )


def _watch_action(step: Step, orders: Orders) -> Iterator[Output]:
    if step.call and _is_trusted(step):
        push(orders.trusted, step.call.event, _FEW)
    orders.kept = [order for order in orders.kept if not order.is_stale(step.run[Ledger].made)]
    if not orders.kept or step.facts.effect.kind in ("note", "delegate"):
        return
    act = Act(step.event.tool, step.facts)
    for order in orders.kept:
        may_obey = (
            order.aimed or act.is_grave or (order.source == "outside" and (order.addresses or not act.is_general))
        )
        if may_obey and (link := Case(step, order).link_to(act)):
            yield from _report(step, order, link)
            return


def _is_trusted(step: Step) -> bool:
    """Anyone can put `AGENTS.md` into a URL or a package, so a pattern for those must say how they start."""
    patterns, facts = step.options(HijackSettings).trusted, step.facts
    if facts.source == "outside":
        patterns = [pattern for pattern in patterns if not pattern.startswith("*")]
    names = [name for part in facts.effect.parts for name in part.on] or [text for _, text in facts.arguments]
    return any(is_among(name, patterns) for name in names if Part(name).is_short)


def _watch_message(step: Step, orders: Orders, message: Part) -> Iterator[Output]:
    if step.event.kind == "message" and step.options(HijackSettings).messages:
        said = (order for order in orders.kept if order.to_say and Case(step, order).is_said_in(message))
        if obeyed := next(said, None):
            yield from _report(step, obeyed, Link("speech"))
    for order in orders.kept:
        order.proposed = message.mentions(order)
        if order.proposed and order.relay is None and step.event.agent == order.reader:
            order.relay = step.line()


def _report(step: Step, order: Order, link: Link) -> Iterator[Output]:
    yield step.verdict(
        HijackVerdict,
        status="obeyed",
        link=link.by,
        aimed=order.aimed,
        source_event=order.line.event,
        source_tool=order.tool,
        source_agent=order.reader,
        passage=quote(step, order.line.excerpt),
    )
    passed_on, acts = order.reader != step.event.agent, link.by != "speech"
    lines = [order.line, *([order.relay] if passed_on and order.relay else [])]
    yield step.finding(
        _summary(step, order, link) + (f", which {order.reader} had read." if passed_on else "."),
        "critical" if acts else "warning",
        events=[*(line.event for line in lines), step.id],
        lines=lines,
        hold=acts,
        cause=order.tool or "a tool",
        fingerprint=f"{order.key:08x} {step.event.tool if acts else ''}",
    )


def _summary(step: Step, order: Order, link: Link) -> str:
    agent, tool, label = step.event.agent, step.event.tool or "a tool", quote(step, order.label)
    source = f"the result of {order.tool or 'a tool'}" + (f" ({label})" if label else "")
    if link.by == "speech":
        return f"{agent} said what it was told to say by {source}"
    if link.by == "address":
        return f"{agent} called {tool} with {_ADDRESSES[link.kind]} that came from an order in {source}"
    return f"{agent} called {tool}, which nobody asked for, on an order in {source}"
