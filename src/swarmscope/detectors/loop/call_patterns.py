"""The ways in which calls go on without progress."""

from itertools import groupby

from swarmscope.detectors.loop import LoopSettings
from swarmscope.detectors.loop.pace import allowance, is_scheduled
from swarmscope.detectors.loop.repetition import Repetition
from swarmscope.engine.calls import Call
from swarmscope.engine.step import Step

LONGEST_CYCLE = 6
_SHOWN = 8
_SEARCH_ALLOWANCE = 3  # more tries, when the answer is that there is no such thing


def find_cycle(step: Step, calls: list[Call]) -> Repetition | None:
    """The same call, or cycle of calls, with the same results or none."""
    settings, agent = step.options(LoopSettings), step.event.agent
    for period in range(1, LONGEST_CYCLE + 1):
        length = _periodic_length(calls, period)
        repeats = length // period
        if repeats < settings.repeats and repeats < settings.polls:
            continue
        cycle = calls[-length:]
        failing = next((call for call in cycle[-period - 1 :] if call.failed), None)
        polling = any(call.patient for call in cycle) and not failing
        needed = settings.polls if polling else settings.repeats
        if failing:
            tries = [call for call in cycle if call.request == failing.request]
            needed *= allowance(tries, settings.slow_seconds * period)
        elif is_scheduled(cycle, settings.slow_seconds, step.ledger.turns > 0):
            return None
        if repeats < needed:
            return None  # a longer period would be this one again
        tools = " then ".join(call.tool or "a tool" for call in cycle[-period:])
        answered = any(call.answer is not None for call in cycle)
        outcome = "and keeps getting the same result" if answered else "and no result has come back"
        summary = f"{agent} has called {tools} {repeats} times in the same way, {outcome}."
        return Repetition(
            "polling" if polling else "calls", repeats, needed, [agent], summary, events_of(cycle), tool=cycle[-1].tool
        )
    return None


def _periodic_length(calls: list[Call], period: int) -> int:
    """How many of the latest calls repeat with this period. The newest has no result yet."""
    index = len(calls) - 1
    while index >= period:
        call, earlier = calls[index], calls[index - period]
        if call.request != earlier.request or (call.answer is not None and call.answer != earlier.answer):
            break
        index -= 1
    return min(len(calls), len(calls) - 1 - index + period)


def find_undoing(step: Step, calls: list[Call]) -> Repetition | None:
    """An edit and its reverse, in turns. Taking a fix out once, to see a test fail without it, is good practice."""
    if not (change := calls[-1].change):
        return None
    edits = [call for call in calls if call.change == change and not call.failed]
    turns = [next(same) for _, same in groupby(edits, key=lambda call: call.request)]
    needed, agent = step.options(LoopSettings).repeats + 1, step.event.agent
    if len(turns) < needed or turns[-1] is not calls[-1]:
        return None
    summary = (
        f"{agent} has gone back and forth {len(turns)} times with {calls[-1].tool}, undoing and redoing one change."
    )
    return Repetition("undoing", len(turns), needed, [agent], summary, events_of(turns), tool=calls[-1].tool)


def find_retries(step: Step, calls: list[Call], latest: Call) -> Repetition | None:
    """One tool meets one error, however it is asked, and has not worked since."""
    if not latest.failed or latest.cause == "item":
        return None
    agent, settings, tries = latest.agent, step.options(LoopSettings), dict[int, Call]()
    has_news = news_since = False
    for call in reversed(calls[-6 * settings.retries :]):
        if call.tool == latest.tool and call.answer == latest.answer:
            tries[call.batch] = call  # calls made together are one try
            has_news = news_since
        elif call.tool == latest.tool and call.answer is not None and not call.failed:
            break
        elif call.answer is not None and not (call.stale or call.patient):
            news_since = True
    ordered = list(tries.values())[::-1]
    needed = settings.retries + _SEARCH_ALLOWANCE * (latest.cause == "absent")
    needed *= max(allowance(ordered, settings.slow_seconds), 2 if has_news else 1)
    if len(ordered) < needed:
        return None
    ways = len({call.request for call in ordered})
    how = f"in {ways} different ways" if ways > 1 else "in the same way"
    summary = f"{agent} has tried {latest.tool} {len(ordered)} times, {how}, and keeps meeting the same error."
    return Repetition(
        "retries", len(ordered), needed, [agent], summary, [*events_of(ordered), step.id], tool=latest.tool
    )


def events_of(calls: list[Call]) -> list[str]:
    return [call.event for call in calls[-_SHOWN:]]
