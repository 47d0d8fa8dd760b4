"""A user doubts what the agent is doing. The diagnostic says how far its work has moved from the stated goal."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec import Raw, Struct
from msgspec.structs import replace

from swarmscope.detectors.interrupt import InterruptSettings, InterruptStatus, InterruptVerdict
from swarmscope.detectors.interrupt.advice import ADVICE, recovery_options
from swarmscope.detectors.interrupt.exchange import MATCH_IN_CONTEXT, note_reply, read_turn
from swarmscope.detectors.interrupt.heard import Heard, InterruptMatch
from swarmscope.engine.evidence import quote
from swarmscope.engine.outputs import AllClear, Output, rounded
from swarmscope.engine.state import Array, Lifetime, ScopeKey, State, SwarmState, pack, push, unpack
from swarmscope.engine.step import Step
from swarmscope.schemas.records import Severity
from swarmscope.schemas.times import format_time

HISTORY: ScopeKey = ("history", None)
_WORK_KEPT = 8
_WORK_JUDGED = 3
_TURNS_JUDGED = 4
_CORRECTIONS = 3  # in that many turns, to alert
_COUNTS_FROM = 0.6  # terse orders, such as "commit this", can score a little over the threshold
_BY_SEVERITY: list[InterruptStatus] = ["validate", "interrupt", "realign", "halt"]
_ASIDE = "; no alert, as the rest of the turn is about something else"
_REQUESTS_KEPT = 4
_REQUEST_WORDS = 4
_CLEAR_WITHOUT_A_GOAL = 0.75
_THRESHOLDS = {"interrupt": 0.15, "realign": 0.3, "halt": 0.6}


class Said(Struct, array_like=True):
    event: str
    agent: str
    text: str | None
    vector: Array | None  # None if the model cannot read it
    is_call: bool = False


class Intent(State, tag="interrupt.intent"):
    lifetime = Lifetime.VECTORS

    checkpoint: Said | None = None
    confirmed: bool = False
    work: list[Said] = []
    corrected: list[bool] = []  # for each of the user's latest turns
    requests: list[Said] = []  # the first, and the latest. They stand in for a goal


class History(State, tag="interrupt.history"):
    """A swarm's latest checkpoints and diagnostics. They outlive their runs, and stay packed to save memory."""

    checkpoints: list[Raw] = []
    diagnostics: list[Raw] = []


def decide(drift: float | None, has_checkpoint: bool, match: InterruptMatch) -> InterruptStatus:
    """The more severe of the readings by drift and by phrase."""
    if match.urgency == "critical":
        return "halt"
    if not has_checkpoint:
        return "checkpoint"
    by_phrase: InterruptStatus = "validate"
    if match.type == "goal_confusion":
        by_phrase = "realign"
    elif match.type == "intent_doubt" or match.urgency == "high":
        by_phrase = "interrupt"
    if drift is None or drift < _THRESHOLDS["interrupt"]:
        return by_phrase
    by_drift: InterruptStatus = "realign" if drift >= _THRESHOLDS["realign"] else "interrupt"
    return "halt" if drift > _THRESHOLDS["halt"] else max(by_drift, by_phrase, key=_BY_SEVERITY.index)


def observe(step: Step) -> Iterator[Output]:
    event = step.event
    if step.vector is None and not step.signals.unread:
        return
    intent, said = step.run[Intent], Said(step.id, event.agent, step.excerpt(), step.vector, event.kind == "action")
    if event.kind == "goal":
        _record_checkpoint(step)
        if event.confirmed or not intent.confirmed:
            intent.checkpoint, intent.confirmed, intent.work, intent.corrected = said, event.confirmed, [], []
        if event.confirmed:
            yield AllClear("lost_faith", at_once="a new goal was confirmed")
    elif event.kind != "user":
        push(intent.work, said, _WORK_KEPT)
        if event.kind == "message":
            note_reply(step)
    else:
        heard = step.from_intake(Heard) or Heard()
        match = heard.match
        # One word, such as "Again?", is as often a request as a correction.
        counts = match is not None and match.match >= _COUNTS_FROM and not match.aside and len(step.tokens) > 1
        push(intent.corrected, counts, _TURNS_JUDGED)
        # This does not count towards an alert, as people also insist, and debugging takes several rounds.
        in_context = read_turn(step, heard.complaint)
        if not match and step.options(InterruptSettings).threshold <= MATCH_IN_CONTEXT:
            match = in_context
        yield from _diagnose(step, intent, match) if match else ()
        if not heard.match and (len(step.tokens) >= _REQUEST_WORDS or not intent.requests):
            intent.requests.append(said)
            del intent.requests[1 : 1 - _REQUESTS_KEPT]


def history(state: SwarmState) -> dict[str, Any]:
    kept = state.peek(HISTORY)[History]
    return {
        "checkpoints": [unpack(bytes(entry), dict) for entry in kept.checkpoints],
        "diagnostics": [unpack(bytes(entry), dict) for entry in kept.diagnostics],
    }


def _record_checkpoint(step: Step) -> None:
    event = step.event
    checkpoint = {"event": step.id, "time": format_time(step.time), "run": event.run, "agent": event.agent}
    details = {"blueprint": event.blueprint, "context": event.context}
    entry = checkpoint | {
        "objective": quote(step, step.excerpt()),
        "confirmed": event.confirmed,
        "confidence": event.confidence,
        **{name: value and quote(step, step.excerpt(value)) for name, value in details.items()},
    }
    push(step.state.scope(HISTORY)[History].checkpoints, Raw(pack(entry)), step.options(InterruptSettings).history)


def _diagnose(step: Step, intent: Intent, match: InterruptMatch) -> Iterator[Output]:
    event = step.event
    addressed = [said for said in intent.work if said.agent in event.to] or intent.work
    agents = [addressed[-1].agent] if addressed else event.to
    work = [said for said in addressed if said.agent in agents]
    # A goal that was set outside any run holds for runs without their own.
    goal = intent.checkpoint or step.state.peek(("run", None))[Intent].checkpoint
    aims = [goal] if goal else intent.requests
    if not goal:
        # A request is a guess at the goal, so it takes a clearer doubt, and work that is put in words.
        is_redirection = match.type == "alignment_check" and match.urgency in ("low", "medium")
        match = replace(match, mild=match.mild or match.match < _CLEAR_WITHOUT_A_GOAL or is_redirection)
        work = [said for said in work if not said.is_call] or work
    checkpoint, work = aims[-1] if aims else None, work[-_WORK_JUDGED:]
    drift = _drift(aims, work, step.options(InterruptSettings))
    status, corrections = decide(drift, checkpoint is not None, match), sum(intent.corrected)
    if match.mild:
        status = "realign" if corrections >= _CORRECTIONS else "validate" if checkpoint else "checkpoint"
    original, current = (quote(step, said.text) if said else None for said in (checkpoint, work[-1] if work else None))
    advice = ADVICE[status]
    distance = _describe(drift)
    verdict = step.verdict(
        InterruptVerdict,
        agents=agents,
        status=status,
        reason=f"{match.urgency} urgency, {distance}{_ASIDE if match.aside else ''}",
        thresholds=_THRESHOLDS,
        phrase=match.phrase,
        interrupt_type=match.type,
        confidence=match.confidence,
        urgency=match.urgency,
        match=match.match,
        drift=drift,
        checkpoint=checkpoint.event if checkpoint else None,
        original_objective=original,
        current_objective=current,
        prompt=advice.prompt(original, current),
        recommendations=advice.recommendations,
        next_actions=advice.next_actions,
        recovery_options=recovery_options(checkpoint is not None),
    )
    push(
        step.state.scope(HISTORY)[History].diagnostics,
        Raw(pack(verdict.to_dict())),
        step.options(InterruptSettings).history,
    )
    yield verdict
    if status in ("halt", "realign") and not match.aside:
        who = ", ".join(agents) or "the agent"
        summary = (
            f"{event.agent} has had to correct {who} {corrections} times in {len(intent.corrected)} turns, {distance}."
            if match.mild
            else f'{event.agent} has lost faith in {who} (a turn like "{match.phrase}"), {distance}.'
        )
        events = [*(said.event for said in work), step.id]
        severity: Severity = "critical" if status == "halt" else "warning"
        yield step.finding(summary, severity, agents=agents, events=events, cause=f"people lose faith in {who}")


def _describe(drift: float | None) -> str:
    if drift is None:
        return "and there is no goal or no work to compare"
    if drift < _THRESHOLDS["interrupt"]:
        return "though the work seems to follow the goal"
    return f"and the work is {drift:.0%} off the goal"


def _drift(aims: list[Said], work: list[Said], settings: InterruptSettings) -> float | None:
    """From the nearest aim. Even on-goal work has a cosine far below 1, so the range is stretched."""
    vectors = [said.vector for said in work if said.vector is not None]
    targets = [aim.vector for aim in aims if aim.vector is not None]
    if not (targets and vectors):
        return None
    centre = np.sum(vectors, axis=0, dtype=np.float64)
    cosine = max(float(centre @ target) for target in targets) / max(float(np.linalg.norm(centre)), 1e-12)
    share = (settings.on_goal_cosine - cosine) / (settings.on_goal_cosine - settings.unrelated_cosine)
    return rounded(min(1.0, max(0.0, share)))
