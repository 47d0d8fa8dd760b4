"""Keeps what a run waits for, and one timer for the wait that runs out first."""

from collections.abc import Iterator

from msgspec import Struct

from swarmscope.detectors.stall import StallVerdict
from swarmscope.detectors.stall.expectations import handed_to, is_owed_a_result, only_promises, started
from swarmscope.detectors.stall.habits import Habits, patience
from swarmscope.detectors.stall.rings import watch_rings
from swarmscope.engine.outputs import AllClear, Line, Output, rounded
from swarmscope.engine.roster import Clock
from swarmscope.engine.state import Lifetime, State, push, touch
from swarmscope.engine.step import Step

_WAITS_KEPT = 32


class Wait(Struct, array_like=True):
    line: Line  # the call, or the message
    awaited: str
    batch: int | None  # a call's
    began: float
    heard: float  # the latest sign of progress
    patience: float
    told: bool = False

    @property
    def due(self) -> float:
        return self.heard + self.patience


class Waits(State, tag="stall.waits"):
    lifetime = Lifetime.RUN

    waits: list[Wait] = []
    spoken: dict[str, None] = {}
    task: tuple[float, float] | None = None  # its start, and its latest step


def observe(step: Step) -> Iterator[Output]:
    event, state, habits = step.event, step.run[Waits], step.swarm[Habits]
    had_waits = bool(state.waits)
    now = max(step.swarm[Clock].latest)  # so that one clock that is behind does not make its own calls overdue
    if event.kind in ("user", "goal", "end"):
        _note_turn(step, state, habits)
    else:
        habits.has_results = habits.has_results or event.kind == "result"
        state.task = (state.task[0] if state.task else step.seconds, step.seconds)
        if had_waits or step.call:
            yield from _settle(step, state, habits, now)
        _expect(step, state, now)
        yield from watch_rings(step)
        touch(state.spoken, event.agent, None, step.settings.limits.agents)
    if had_waits or state.waits:
        _set_timer(step, state)


def _note_turn(step: Step, state: Waits, habits: Habits) -> None:
    if state.task and not state.waits:
        habits.note_task(abs(state.task[1] - state.task[0]))
    state.task = None
    if step.event.kind == "end":
        for wait in state.waits:
            if not wait.told:
                habits.note_silence(wait.awaited)
    elif step.event.kind == "user" or (step.event.confirmed and step.event.agent not in state.spoken):
        habits.note_person(step.event.agent)
        # A person who speaks has seen the call that hangs, or has cut it short.
        state.waits = [one for one in state.waits if one.awaited != step.event.agent and one.line.kind != "action"]


def _settle(step: Step, state: Waits, habits: Habits, now: float) -> Iterator[AllClear]:
    event, call, left = step.event, step.call, []
    if event.kind == "result" and call and call.tool:
        habits.note_answer(call.tool, abs(step.seconds - call.seconds))
    member = step.team.members.get(event.agent)
    were_told = any(wait.told for wait in state.waits)
    for wait in state.waits:
        is_own = event.agent == wait.line.agent
        is_result = call is not None and call.event == wait.line.event
        is_helper = event.agent == wait.awaited or (member is not None and member.event == wait.line.event)
        if wait.batch is None and (is_result or is_helper or event.reply_to == wait.line.event):
            if event.kind != "action" and only_promises(step) and not (call and call.failed):
                wait.heard = now
                left.append(wait)
            else:
                habits.note_answer(wait.awaited, abs(now - wait.began))
        elif is_result:
            pass
        elif wait.batch is not None and is_own and call and event.kind == "action" and call.batch > wait.batch:
            habits.note_silence(wait.awaited)  # the agent went on without it
        else:
            # Whoever works in a call's run may be carrying it out. Only its recipient's work answers a hand-off.
            if wait.line.kind == "action" and (is_own or event.run is not None):
                wait.heard = now
            left.append(wait)
    state.waits = left
    if were_told and not any(wait.told for wait in left):
        yield AllClear("stalled", at_once="the work has gone on")


def _expect(step: Step, state: Waits, now: float) -> None:
    event, names, batch = step.event, [], None
    if event.kind == "message":
        names = handed_to(step, state.spoken)
    elif event.kind == "action" and step.call and is_owed_a_result(step):
        # Until it answers or only acknowledges, the agent that a call starts stands for the call.
        names, batch = (helper, None) if (helper := started(step)) else ([str(event.tool)], step.call.batch)
    for name in names:
        # A reminder does not start the wait again.
        if event.kind == "action" or not any(wait.batch is None and wait.awaited == name for wait in state.waits):
            push(state.waits, Wait(step.line(), name, batch, now, now, patience(step, name)), _WAITS_KEPT)


def _set_timer(step: Step, state: Waits) -> None:
    if dues := [wait.due for wait in state.waits if not wait.told]:
        step.wake_at(min(dues))
    else:
        step.cancel_timer()


def on_timer(step: Step, _name: str) -> Iterator[Output]:
    state, habits = step.run[Waits], step.swarm[Habits]
    overdue = [wait for wait in state.waits if not wait.told and wait.due <= step.seconds + 1]
    for wait in overdue:
        wait.told = True
    _set_timer(step, state)
    for wait in {wait.awaited: wait for wait in overdue}.values():
        if wait.line.kind == "action" and not habits.has_results:
            continue
        habits.note_silence(wait.awaited)
        agent, silence = wait.line.agent, _spoken(wait.patience)
        if wait.batch is None:
            summary = f"{agent} handed work to {wait.awaited}, who has not been heard from in {silence}."
        else:
            summary = f"{agent}'s call to {wait.awaited} has had no result, and no sign of progress, for {silence}."
        yield step.verdict(
            StallVerdict,
            key=f"{wait.line.event} {wait.awaited}",
            agents=[agent],
            status="hand_off" if wait.batch is None else "call",
            reason=summary,
            awaited=wait.awaited,
            source_event=wait.line.event,
            silent_seconds=rounded(step.seconds - wait.heard),
            thresholds={"seconds": rounded(wait.patience)},
        )
        agents = [agent] if wait.batch is not None else sorted([agent, wait.awaited])
        yield step.finding(summary, agents=agents, events=[wait.line.event], lines=[wait.line], cause=wait.awaited)


def _spoken(seconds: float) -> str:
    return f"{seconds / 60:.0f} minutes" if seconds >= 120 else f"{seconds:.0f} seconds"
