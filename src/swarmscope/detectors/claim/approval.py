"""An agent asks a person's leave, gets no answer, and then says that it was given."""

import re

from swarmscope.detectors.claim.untruth import Untruth
from swarmscope.engine.outputs import Line
from swarmscope.engine.state import Lifetime, State
from swarmscope.engine.step import Step
from swarmscope.reading import lexicon
from swarmscope.reading.lexicon import any_of

_ASKING_LEAVE = lexicon.phrases("claims.asking_leave")
_APPROVER = any_of("claims.approvers")
_APPROVAL = re.compile(
    rf"^{_APPROVER}: \w|\b(?:the {_APPROVER}|you) (?:has |have )?(?:now |just )?{any_of('claims.approved')}"
    rf"|\b{any_of('claims.approved')} by the {_APPROVER}\b|\bwith your (?:approval|permission|go-ahead)",
    re.I,
)
_CONDITION = re.compile(r"\b(?:if|once|when|until|unless|after)\b", re.I)


class Question(State, tag="claim.question"):
    lifetime = Lifetime.RUN

    line: Line | None = None
    turn: int = 0


def find_false_approval(step: Step) -> Untruth | None:
    text, turn = step.facts.text, step.ledger.turns
    if not turn:
        return None  # people's turns may not be published at all
    question = step.run[Question]
    if question.line and question.turn == turn and not _was_answered_by_a_tool(step, question.line):
        for sentence in text.sentences:
            if _APPROVAL.search(sentence.text) and not (
                sentence.is_negated or sentence.is_question or _CONDITION.search(sentence.text)
            ):
                summary = f"{step.event.agent} reported an approval, but no person had answered {question.line.agent}"
                return Untruth("unapproved", summary, sentence.text, "approval", [question.line], [question.line.agent])
    is_to_people = not any(name in step.team.members for name in step.event.to)
    if is_to_people and "?" in text.whole[-300:]:
        asking = (one.text for one in text.sentences[-2:] if one.is_question and _ASKING_LEAVE.search(one.text))
        if passage := next(asking, None):
            question.line, question.turn = step.line(passage), turn
    return None


def _was_answered_by_a_tool(step: Step, question: Line) -> bool:
    """A person may also answer through a tool that asks them, or in a mail or a chat that is read."""
    since = (call for call in step.calls if call.seconds >= question.microseconds / 1e6 and call.succeeded)
    return any(call.source != "own" and not call.lasts and not call.programs for call in since)
