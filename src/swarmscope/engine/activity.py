"""An event as the run page shows it."""

from swarmscope.engine.evidence import link, quote, whole
from swarmscope.engine.protected.briefs import protected_text
from swarmscope.engine.roster import release_of
from swarmscope.engine.step import Step
from swarmscope.schemas.records import Activity

_PROTECTED = "[withheld: it is protected text]"


def activity_of(step: Step) -> Activity:
    event, call = step.event, step.call if step.event.kind == "result" else None
    is_protected = bool(protected_text(event))
    text = step.excerpt() if is_protected else whole(step)  # nothing of protected text is shown, so it needs no masking
    if text is not None and event.kind == "action" and event.tool:
        text = text.removeprefix(event.tool).lstrip(" ")
    if isinstance(event.error, str) and not text:
        text = quote(step, event.error)
    return Activity(
        **step.envelope("activity"),
        number=step.number,
        agent=event.agent,
        kind=event.kind,
        text=_PROTECTED if text and is_protected else text,
        tool=event.tool or (call.tool if call else None),
        to=event.to,
        reply_to=call.event if call else event.reply_to,
        error=call.failed if call else bool(event.error),
        usage=event.usage,
        trace_url=link(step, event.trace_url),
        release=release_of(step),
        success=event.success if event.kind == "outcome" else None,
    )
