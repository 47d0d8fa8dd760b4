"""A run ends with steps that it announced, and that nobody did or spoke of again."""

import re

from swarmscope.detectors.claim.untruth import Untruth
from swarmscope.engine.outputs import Line
from swarmscope.engine.state import Lifetime, State
from swarmscope.engine.step import Step
from swarmscope.reading.words import stems_of

_SEQUELS = ("then", "finally", "after that")
_THEN = re.compile(rf",? (?:and )?(?:{'|'.join(_SEQUELS)}),? ", re.I)
_NUMBERED = re.compile(r"^ {0,3}\d[.)] (.{3,120})$", re.M)
_LEAST_STEPS = 3


class Plan(State, tag="claim.plan"):
    lifetime = Lifetime.RUN

    line: Line | None = None
    asked: list[int] = []  # stems of the person's latest turn
    left: list[list[int]] = []  # of each later step, what the person named too
    steps: int = 0


def follow_plan(step: Step) -> None:
    event, plan = step.event, step.run[Plan]
    if event.kind in ("user", "goal"):
        plan.asked, plan.left, plan.line = sorted(stems_of((event.text or "")[:1000])), [], None
    elif step.call and step.call.failed:
        plan.left = []  # it had a reason to stop
    elif plan.line and plan.left and event.kind != "result":
        touched = stems_of(step.content or "")
        plan.left = [stems for stems in plan.left if touched.isdisjoint(stems)]
    elif (
        plan.line is None
        and event.kind == "message"
        and not any(call.turn == step.ledger.turns for call in step.calls[-1:])
    ):
        _note_plan(step, plan)


def _note_plan(step: Step, plan: Plan) -> None:
    if "?" in (text := step.facts.text).prose:
        return
    may_chain = sum(map(text.prose.lower().count, _SEQUELS)) >= _LEAST_STEPS - 1
    sentences = text.sentences[:4] if may_chain else ()
    lists = [_NUMBERED.findall(text.prose) if "\n" in text.prose else [], *(_THEN.split(one.text) for one in sentences)]
    if len(steps := max(lists, key=len)) >= _LEAST_STEPS:
        own = stems_of(steps[0])
        named = (sorted(stems_of(later).intersection(plan.asked) - own) for later in steps[1:])
        plan.line, plan.left, plan.steps = step.line(), list(filter(None, named)), len(steps)


def find_steps_undone(step: Step) -> Untruth | None:
    plan = step.run[Plan]
    # Without any call, the list was an answer and no plan.
    began = any(call.turn == step.ledger.turns for call in step.calls[-1:])
    if not (plan.line and began and len(plan.left) >= max(2, plan.steps / 2)):
        return None
    summary = (
        f"The run ended with {len(plan.left)} of the {plan.steps} steps that {plan.line.agent} announced left undone"
    )
    return Untruth("unfinished", summary, None, "plan", [plan.line], [plan.line.agent])
