"""Agreement that is no evidence: views collapse without news, or the restating goes on and on."""

from collections import Counter
from collections.abc import Iterator

from swarmscope.detectors.echo import Agreement, EchoVerdict
from swarmscope.detectors.echo.accord import assents
from swarmscope.detectors.echo.chain import MIN_WORDS, Chain, extend_chain, find_restated
from swarmscope.detectors.echo.chorus import find_chorus
from swarmscope.detectors.echo.panel import Panel
from swarmscope.detectors.echo.positions import note_message, note_question, note_result
from swarmscope.engine.outputs import AllClear, Finding, Output, Reading, rounded
from swarmscope.engine.step import Step

_REASONS: dict[Agreement, str] = {
    "independent": "the agents each came to the same answer",
    "persuaded": "an agent changed its position after new evidence",
    "conformed": "agents went along with the others, without new evidence",
    "split": "the agents' answers differ",
}


def observe(step: Step) -> Iterator[Output]:
    event = step.event
    if event.kind == "result":
        note_result(step)
    elif event.kind == "message" and event.text:
        yield from _hear(step)
    elif event.text:
        step.run[Chain].links.clear()
        note_question(step)


def _hear(step: Step) -> Iterator[Output]:
    panel, is_judged = step.run[Panel], len(step.words) >= MIN_WORDS
    nods = assents(step.facts.text.whole)
    likeness = find_restated(step, nods) if is_judged else None
    findings = [note_message(step, nods, restates=likeness is not None)]
    before, panel.agreement = panel.agreement, panel.judge()
    is_excused = panel.excuses(step.event.agent)
    if likeness and not is_excused:
        verdict, echo = extend_chain(step, likeness)
        findings.append(echo)
        yield verdict
    elif is_judged:
        yield AllClear("stuck")
    findings.append(None if is_excused else find_chorus(step))
    if panel.agreement is None and (any(findings) or (before == "conformed" and likeness)):
        panel.agreement = "conformed"
    panel.has_differed |= panel.agreement == "split"
    if panel.agreement and panel.agreement != before:
        agents, reason = sorted(panel.positions), _REASONS[panel.agreement]
        yield step.verdict(EchoVerdict, key="agreement", agents=agents, status=panel.agreement, reason=reason)
    yield Reading(
        is_judged=is_judged,
        restates=likeness is not None,
        is_excused=is_excused,
        agreement=panel.agreement,
        has_differed=panel.has_differed,
        dissent=_dissent(panel),
    )
    yield from (finding for finding in findings if isinstance(finding, Finding))


def _dissent(panel: Panel) -> float | None:
    """The share of the agents' answers that are not the commonest."""
    answers = panel.answers()
    return rounded(1 - max(Counter(answers).values()) / len(answers)) if answers else None
