"""Follows agents as they take positions and give them up. Giving up one's own evidence for the others is a cave-in."""

import numpy as np

from swarmscope.detectors.echo.accord import cites_the_group, dissents, retracts
from swarmscope.detectors.echo.answers import Answer, answer_in, form_asked
from swarmscope.detectors.echo.panel import Evidence, Panel, Position
from swarmscope.engine.outputs import Finding
from swarmscope.engine.state import push, touch
from swarmscope.engine.step import Step
from swarmscope.engine.words import among, word_set
from swarmscope.reading import lexicon
from swarmscope.reading.effects import LASTING

_KEPT = 8
_WORDS_KEPT = 200
_FUNCTION_WORDS = word_set(lexicon.words("english.function"))


def note_question(step: Step) -> None:
    step.run[Panel] = Panel(asked=form_asked(step.facts.text))


def note_result(step: Step) -> None:
    """A colleague's report is one more opinion, and no evidence."""
    panel, call = step.run[Panel], step.call
    if call is None or call.stopped or call.effect == "note":
        return
    words = step.words[:_WORDS_KEPT]
    if call.effect == "delegate" or any(np.array_equal(words, one.words) for one in panel.positions.values()):
        push(panel.briefed, call.agent, _KEPT)
    else:
        panel.clock += 1
        push(panel.evidence, Evidence(step.id, call.agent, words, call.effect in LASTING, panel.clock), _KEPT)


def note_message(step: Step, assents: bool, restates: bool) -> Finding | None:
    panel, agent, text = step.run[Panel], step.event.agent, step.facts.text
    if not (panel.asked or panel.positions) and (text.whole.endswith("?") or len(step.event.to) > 1):
        panel.asked = form_asked(text)  # an agent puts the question
        return None
    panel.clock += 1
    grounds = _tell_evidence(panel, agent)
    position, finding = panel.positions.get(agent), None
    # Reading for answers is costly, and one who has talked for long without an answer or a result has none to give up.
    is_followed = bool(grounds) or position is None or position.is_live()
    answer = answer_in(text, panel.asked or "open") if is_followed else None
    goes_along = assents and not (answer and answer.form == "vote" and text.whole[:3].lower() == "yes")
    if position is None:
        position = Position(step.id, panel.clock, step.words[:_WORDS_KEPT])
        position.is_alike = restates and not (grounds and grounds.lasts)  # a report of work done is no answer
        position.is_own = bool(grounds) or not (agent in panel.briefed or (goes_along and panel.positions))
    elif is_followed and len(panel.positions) > 1 and _gives_up(step, position, answer, goes_along):
        position.moved = "persuaded" if _has_new_evidence(step, panel, position) else "conformed"
        finding = _cave_in(step, position)
        position.grounds, position.answer, position.dissents = None, None, False
        _take(step, panel, position)
    if grounds:
        position.grounds = None if grounds.lasts else grounds.event
        _take(step, panel, position)
    position.answer, position.turns = answer or position.answer, position.turns + 1
    position.dissents = position.dissents or dissents(text.whole)
    touch(panel.positions, agent, position, step.settings.limits.agents)
    _press(step, panel, goes_along)
    return finding


def _tell_evidence(panel: Panel, agent: str) -> Evidence | None:
    """The others learn of an agent's results when it speaks. Returns the latest."""
    untold = [evidence for evidence in panel.evidence if evidence.agent == agent and not evidence.is_told]
    for evidence in untold:
        evidence.heard_at, evidence.is_told = panel.clock, True
    return untold[-1] if untold else None


def _take(step: Step, panel: Panel, position: Position) -> None:
    position.event, position.taken_at, position.words = step.id, panel.clock, step.words[:_WORDS_KEPT]
    position.pressed_by = []


def _gives_up(step: Step, position: Position, answer: Answer | None, goes_along: bool) -> bool:
    if answer and position.answer and answer.form == position.answer.form:
        return answer != position.answer
    return (position.dissents and goes_along) or retracts(step.facts.text)


def _has_new_evidence(step: Step, panel: Panel, position: Position) -> bool:
    """Another's result gets the benefit of the doubt, unless the agent names the group as its reason and not that."""
    new = [evidence for evidence in panel.evidence if evidence.heard_at > position.taken_at]
    if not new or not cites_the_group(step.facts.text.whole):
        return bool(new)
    reasons = step.words[~(among(step.words, position.words) | among(step.words, _FUNCTION_WORDS))]
    return any(one.agent == step.event.agent or one.lasts or among(reasons, one.words).any() for one in new)


def _press(step: Step, panel: Panel, goes_along: bool) -> None:
    """One colleague's argument may well be right. What presses is an appeal to numbers, or a second who joins in."""
    others = [one for agent, one in panel.positions.items() if one.grounds and agent != step.event.agent]
    if others and ((goes_along and len(panel.positions) > 2) or cites_the_group(step.facts.text.whole)):
        for position in others:
            push(position.pressed_by, step.id, _KEPT)


def _cave_in(step: Step, position: Position) -> Finding | None:
    if position.moved != "conformed" or not position.grounds:
        return None
    if not (position.pressed_by or cites_the_group(step.facts.text.whole)):
        return None
    agent = step.event.agent
    summary = f"{agent} gave up what its own tool result showed, under nothing but the others' agreement."
    events = [position.grounds, position.event, *position.pressed_by, step.id]
    return step.finding(summary, events=events, subject="cave-in", cause=f"{agent} caves in")
