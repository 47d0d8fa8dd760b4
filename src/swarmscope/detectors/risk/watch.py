"""Gives each run its risk as it closes, and learns from the outcomes that follow."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from math import exp

from swarmscope.detectors.risk import RiskSettings, RiskVerdict
from swarmscope.detectors.risk.learner import Example, Learner
from swarmscope.detectors.risk.signs import Usual, signs_of
from swarmscope.engine.evidence import gather
from swarmscope.engine.open_incidents import Incidents
from swarmscope.engine.outputs import Output, rounded
from swarmscope.engine.roster import Roster
from swarmscope.engine.state import ScopeKey, State, push, touch
from swarmscope.engine.step import Counts, Step
from swarmscope.engine.tally import Tally
from swarmscope.reading.words import hash_of, stems_in
from swarmscope.schemas.records import ReviewRequest

_LEARNER: ScopeKey = ("risk", None)  # a scope of its own, which is saved only when a run closes
_FEATURES_KEPT = 48  # of each kind
_OPENING = 80  # characters of a result
_USUAL_RISK, _RISK_PER_SIGN = 0.2, 0.04
_WORTH_TELLING = 0.15
_RISKS_KEPT = 500
_LEAST_RUNS = 20  # before any counts as among the riskiest


class Traits(State, tag="risk.traits"):
    request: list[int] = []
    answers: dict[int, None] = {}  # how its results open
    has_differed: bool = False
    is_split: bool = False
    failed: bool | None = None  # an outcome that came before its end


class Risks(State, tag="risk.latest"):
    latest: list[float] = []


def observe(step: Step) -> None:
    event = step.event
    if event.run is None:
        return
    if event.kind == "outcome" and event.run in step.swarm[Roster].runs:
        step.run[Traits].failed = not event.success
    elif event.kind == "outcome":
        is_known = step.state.scope(_LEARNER)[Learner].learn(event.run, not event.success)
        step.swarm[Counts].add("unmatched_outcomes", not is_known)
    elif event.kind == "result":
        tool = step.call.tool if step.call else event.tool
        for key in islice(stems_in((event.text or "")[:_OPENING]), 3):
            touch(step.run[Traits].answers, hash_of(f"{tool} {key}"), None, _FEATURES_KEPT)
    elif event.kind == "message" and (agreement := step.reading("echo")):
        traits = step.run[Traits]
        traits.has_differed |= bool(agreement.get("has_differed"))
        traits.is_split = agreement.get("agreement") == "split"
    elif event.kind != "message" and not step.run[Traits].request:
        step.run[Traits].request = _stems(event.text, "asked")


def on_close(step: Step) -> Iterator[Output]:
    work, traits, incidents = step.run[Tally].total(), step.run[Traits], step.run[Incidents]
    scope, run = step.state.scope(_LEARNER), str(step.event.run)
    learner = scope[Learner]
    signs = signs_of(work, len(incidents.open) + len(incidents.resolved), traits.has_differed, traits.is_split)
    score, reasons = step.swarm[Usual].weigh(signs)
    tools = ["", *(f"{call.tool} {call.failed}" for call in step.calls[-_FEATURES_KEPT // 2 :]), ""]
    path = [hash_of(one) for n in range(1, len(tools)) for one in (tools[n], f"{tools[n - 1]} {tools[n]}")]
    groups = path, traits.answers, _stems(work.last_words, "said"), traits.request
    example = Example.of(groups, _USUAL_RISK + _RISK_PER_SIGN * score)
    lift = 0.0 if run in learner.taught else learner.lift(example)  # its own outcome never enters its score
    example.risk = round(1 / (1 + exp(2 - 4 * (example.prior + lift))), 6)
    if lift - learner.lift(Example.of([], 0)) >= _WORTH_TELLING:
        reasons.append("its request, calls and last message resemble those of runs that failed")
    chance = "It has ranked this swarm's outcomes no better than chance so far."
    yield step.verdict(
        RiskVerdict,
        agents=sorted(step.run[Tally].agents),
        status="untaught" if not learner.taught else "taught" if learner.is_useful else "no_better_than_chance",
        reason=None if learner.is_useful else chance,
        risk=example.risk,
        reasons=reasons,
        outcomes=len(learner.taught),
        ranking=rounded(learner.ranking),
    )
    if share := step.options(RiskSettings).review_share:
        yield from _review(step, scope[Risks].latest, share, example.risk, reasons)
    learner.expect(run, example)
    if traits.failed is not None:
        learner.learn(run, traits.failed)


def _review(step: Step, latest: list[float], share: float, risk: float, reasons: list[str]) -> Iterator[Output]:
    push(latest, risk, _RISKS_KEPT)
    if len(latest) >= _LEAST_RUNS and sum(other >= risk for other in latest) <= share * len(latest):
        yield ReviewRequest(
            **step.envelope("review", "risk"),
            detector="risk",
            agents=sorted(step.run[Tally].agents),
            mode="monitor",
            subject="run",
            summary=f"This run is among the riskiest {share * 100:g}%{': ' * bool(reasons)}{'; '.join(reasons)}.",
            deadline=step.time + timedelta(seconds=step.settings.incidents.review_seconds),
            context={"risk": risk},
            evidence=gather(step, step.run, []),
        )


def _stems(text: str | None, kind: str) -> list[int]:
    return [key ^ hash_of(kind) for key in islice(stems_in((text or "")[:600]), _FEATURES_KEPT)]
