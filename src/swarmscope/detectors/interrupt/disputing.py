"""A person says that what the agent just gave fails, or is wrong. As a first turn, the same words are a request."""

import re

from swarmscope.detectors.interrupt.exchange import OWN_SLIP, Exchange, stems
from swarmscope.detectors.interrupt.heard import SOUNDS_ORDINARY

_SOUNDS_LIKE_A_COMPLAINT = 0.8

# These are for text in lower case, with plain apostrophes.
_CONTRACTED_NOT = re.compile(r"\b(is|are|was|were|do|does|did|has|have|wo|ca)n'?t\b")
_CLAUSE_END = re.compile(r"(?<=[.!?])\s|[,;:]\s|\n|\s(?:but|and|because|since|as|so|though)\s")
_ASKS = re.compile(r"\s{0,9}(?:(?:is|are|does|did|can|could|will|would) (?!not)|what|how|which|(?!why)[^?]{0,400}\?)")

_ADVERBS = r"(?:(?:still|also|just|even|really|actually|quite|completely|now|seem to|being) ){0,2}"
_DOES_ITS_JOB = (
    r"(?:work|run|load|show|display|appear|start|compile|build|render|respond|update|change|save|help|fix|solve|"
    r"go through|do anything|let me|allow (?:me|you))\b"
)
_DOING = r"(?!\w{0,9}thing|interest|surpris|go|com)\w{2,20}ing\b"
_WRONG = rf"(?:wrong|incorrect|not {_ADVERBS}(?:the )?(?:right|correct|true))\b"
_FAULTS = (
    rf"\b(?:does|do|did|wo|will) not {_ADVERBS}{_DOES_ITS_JOB}(?! (?:well )?for (?:me|us))",
    rf"(?:\bis|\bare|\bits|'s|\bstill) {_ADVERBS}not {_ADVERBS}{_DOING}",
    r"\bnot (?:work|show|load)(?:ing|ed)\b|\b(?:fails|failing|crashes|crashing|broken)\b",
    r"\b(?:get|got|give|gave|throw|show|see|same|another|more)\w{0,4} (?:\w{1,20} ){0,3}(?:error|exception)s?\b",
    r"\bstill (?:the )?same\b|\bnothing (?:was |has )?(?:changed|happens|happened)\b",
    rf"(?:\b(?:is|are|was|its|looks|seems)|'s|'re) {_ADVERBS}{_WRONG}",
)
_FAULT = re.compile("|".join(_FAULTS))
# A condition, a wish, a fault that is gone, what people do not do, or an order.
_NO_REPORT = re.compile(
    r"\b(?:if|unless|until|whether|in case|sure|ensure|should|must|longer|anymore|without|no|fixed)\b"
    rf"|\b(?:i|we|he|she|they|people) {_ADVERBS}(?:do|does|did|wo|will|am|was|are|is)\b|^\W{{0,3}}(?:please )?do not\b"
)
_POINTS_BACK = re.compile(
    r"^(?:\w{1,10} ){0,2}(?:its?|that|this|those|these|you|your|nothing)\b|\b(?:still|now|again|same|also)\b"
)


def disputes(text: str, complaint: float, exchange: Exchange) -> bool:
    """A fault that is named needs only not to sound ordinary. A symptom has to sound like a complaint."""
    if complaint <= SOUNDS_ORDINARY or not (exchange.turns and exchange.has_told) or OWN_SLIP.search(text):
        return False
    clauses = _CLAUSE_END.split(_CONTRACTED_NOT.sub(r"\1 not", text))
    reports = [(clause, fault) for clause in clauses if (fault := _named_fault(clause))]
    if not reports and complaint >= _SOUNDS_LIKE_A_COMPLAINT:
        reports = [(clause, "") for clause in clauses]
    topic = exchange.earlier().union(exchange.reply)
    return any(_POINTS_BACK.search(clause) or (stems(clause) - stems(fault)) & topic for clause, fault in reports)


def _named_fault(clause: str) -> str | None:
    fault = None if _ASKS.match(clause) else _FAULT.search(clause)
    return fault[0] if fault and not _NO_REPORT.search(clause[: fault.end()]) else None
