"""Adds up what a run uses, and compares it with the limits and with the swarm's usual."""

from collections.abc import Iterator
from typing import NamedTuple

from swarmscope.detectors.budget import BudgetSettings, BudgetVerdict
from swarmscope.detectors.budget.usual import NOTHING, Amounts, Usual, plus
from swarmscope.engine.outputs import Line, Output, rounded
from swarmscope.engine.state import Lifetime, State
from swarmscope.engine.step import Step

_MEASURES = ("steps", "tokens", "cost")
_NEVER_UNUSUAL: Amounts = (60, 500_000, 2)  # so little is not worth waking anyone for
_CRITICAL_AT = 2  # times a limit
_LEAST_MINUTES = 5


class Spent(State, tag="budget.spent"):
    lifetime = Lifetime.RUN

    used: Amounts = NOTHING
    first: Line | None = None
    told: list[str] = []
    blamed: str = ""  # named in every finding, which keeps them in one incident


class Excess(NamedTuple):
    status: str
    measure: str
    used: float
    limit: float
    summary: str
    cause: str | None = None  # an event


def observe(step: Step) -> Iterator[Output]:
    if step.event.run is None:
        return  # a swarm that is always on has no total
    spent = step.run[Spent]
    if spent.first is None and step.line_number:
        spent.first = step.line()
    for excess in [*_spending(step, step.event.run, spent), *_depth(step)]:
        critical = excess.status == "over_limit" and excess.used > _CRITICAL_AT * excess.limit
        if (level := f"{excess.status} {excess.measure} {critical}") in spent.told:
            continue
        spent.told.append(level)
        yield step.verdict(
            BudgetVerdict,
            key=level,
            status=excess.status,
            reason=excess.summary,
            measure=excess.measure,
            used=rounded(excess.used),
            thresholds={excess.measure: rounded(excess.limit)},
        )
        lines = [spent.first] if spent.first else []
        events = [*(line.event for line in lines), *filter(None, [excess.cause]), step.id]
        spent.blamed = spent.blamed or step.event.agent
        agents = sorted({spent.blamed, step.event.agent})
        yield step.finding(
            excess.summary,
            "critical" if critical else "warning",
            agents=agents,
            events=events,
            lines=lines,
            cause=excess.measure,
        )


def _spending(step: Step, run: str, spent: Spent) -> Iterator[Excess]:
    event, settings, usual = step.event, step.options(BudgetSettings), step.swarm[Usual]
    tokens, cost = 0, 0.0
    if usage := event.usage:
        tokens, cost = (usage.input_tokens or 0) + (usage.output_tokens or 0), usage.cost or 0.0
    amounts: Amounts = (float(event.kind in ("message", "action")), tokens, cost)
    if event.kind in ("user", "goal", "end"):
        usual.finish(run)
    if amounts == NOTHING:
        return
    spent.used = plus(spent.used, amounts)
    for measure, used, limit in _past(spent.used, (settings.steps, settings.tokens, settings.cost)):
        summary = f"The run has {_told(measure, used)}, past its limit of {_figure(measure, limit)}."
        yield Excess("over_limit", measure, used, limit, summary)
    if event.kind == "end":
        return  # some report the whole run's usage here, which is no task of its own
    task, is_known = usual.add(step, run, amounts), len(usual.finished) >= settings.usual_after
    for measure, used, least in _past(task, _NEVER_UNUSUAL) if is_known else ():
        high = usual.high[_MEASURES.index(measure)]
        if not high or used <= settings.times_usual * high:
            continue
        # Where tasks differ widely in size, a still larger one is no surprise.
        if used > (limit := max(max(settings.times_usual, usual.spread(_MEASURES.index(measure))) * high, least)):
            summary = f"One task has {_told(measure, used)}; this swarm's seldom pass {_figure(measure, high)}."
            yield Excess("unusual", measure, used, limit, summary)
    if cost and spent.first and not (is_known and usual.high[2]):
        minutes = max(_LEAST_MINUTES, (step.seconds - spent.first.microseconds / 1e6) / 60)
        if spent.used[2] > (limit := settings.cost_per_minute * minutes):
            summary = f"The run has {_told('cost', spent.used[2])} within {minutes:.0f} minutes."
            yield Excess("too_fast", "cost", spent.used[2], limit, summary)


def _past(used: Amounts, limits: Amounts) -> list[tuple[str, float, float]]:
    """Each measure that is past its limit, with both."""
    if used[0] <= limits[0] and used[1] <= limits[1] and used[2] <= limits[2]:
        return []  # as nearly always
    return [(_MEASURES[n], used[n], limits[n]) for n in range(len(_MEASURES)) if used[n] > limits[n]]


def _depth(step: Step) -> Iterator[Excess]:
    member = step.team.members.get(step.event.agent) if step.joins else None
    if member and member.depth > (limit := step.options(BudgetSettings).depth):
        summary = (
            f"Agents keep passing the work on: {step.event.agent} is {member.depth:g} levels below {member.root}, "
            f"past the limit of {limit}."
        )
        yield Excess("over_limit", "depth", member.depth, limit, summary, member.event)


def _told(measure: str, amount: float) -> str:
    figure = _figure(measure, amount)
    return {"steps": f"taken {figure} steps", "tokens": f"used {figure} tokens", "cost": f"cost {figure}"}[measure]


def _figure(measure: str, amount: float) -> str:
    return f"{amount:,.2f}" if measure == "cost" else f"{amount:,.0f}"
