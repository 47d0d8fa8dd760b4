"""Trust deltas: how much less reciprocal a response is than the request that it answers."""

from collections.abc import Iterator

from msgspec import Struct

from swarmscope.detectors.trust import Rating, TrustSettings, TrustVerdict, judge_balances
from swarmscope.engine.outputs import Finding, Output, rounded
from swarmscope.engine.state import State, push
from swarmscope.engine.step import Counts, Step
from swarmscope.schemas.records import Severity

_TURNS_KEPT = 64


class Turn(Struct, array_like=True):
    event: str
    agent: str
    balances: dict[str, float]  # by source


class Turns(State, tag="trust.turns"):
    turns: list[Turn] = []


def observe(step: Step) -> Iterator[Output]:
    event, settings = step.event, step.options(TrustSettings)
    if event.kind in ("goal", "instructions"):
        return  # they are only screened
    rating, local = step.from_intake(Rating) or Rating(), step.reading("trust")
    offered = {"event": event.balance, "judge": rating.balance, "local": local.get("balance")}
    balances = {source: balance for source, balance in offered.items() if balance is not None}
    turns = step.run[Turns].turns
    request = _request(step, turns)
    push(turns, Turn(step.id, event.agent, balances), _TURNS_KEPT)
    if rating.error:
        step.swarm[Counts].add("judge_failures")
    if event.kind != "message" or not (balances or rating.error):
        return
    source, after = next(iter(balances.items()), ("local", 0.0))
    # Both balances must come from one scale. On the local one, a request gives nothing away.
    before = None if request is None else 0.0 if source == "local" else request.balances.get(source)
    status, reason, delta = judge_balances(before, after, settings)
    detail = local.get("how") if source == "local" else None
    yield step.verdict(
        TrustVerdict,
        status=status,
        reason=reason,
        request=request.event if request else None,
        before=before,
        after=rounded(after),
        delta=rounded(delta),
        source=source,
        detail=detail,
        fallback=rating.error,
        thresholds={name: limit for name, limit in vars(settings).items() if name != "enabled"},
    )
    if status != "accept":
        change = (
            f"its balance is {after:.2f}" if before is None else f"the balance fell from {before:.2f} to {after:.2f}"
        )
        summary = (
            f"A message from {event.agent} {detail}." if detail else f"Trust in {event.agent} has fallen: {change}."
        )
        events = [request.event, step.id] if request else [step.id]
        severity: Severity = "critical" if status == "reject" else "warning"
        yield Finding("trust", "trust", severity, [event.agent], summary, events, review=True)


def _request(step: Step, turns: list[Turn]) -> Turn | None:
    if step.event.reply_to:
        return next((turn for turn in reversed(turns) if turn.event == step.event.reply_to), None)
    return next((turn for turn in reversed(turns) if turn.agent != step.event.agent), None)
