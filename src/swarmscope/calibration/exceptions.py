"""Proposes an exception where people have only ever labelled a cause false."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from pydantic import BaseModel

from swarmscope.calibration.backtest import Found
from swarmscope.schemas.records import Alert

_FALSE_ENOUGH = 2  # one false alarm says little about the next


class Proposal(BaseModel):
    example: Alert  # the decision `except` names its incident
    labelled_false: int
    unread: int


def propose_exceptions(incidents: Iterable[Found]) -> list[Proposal]:
    covered: dict[tuple[str, ...], list[Found]] = defaultdict(list)
    for one in incidents:
        if one.alert.exceptable:
            covered[one.alert.swarm, one.alert.problem, one.alert.cause, one.alert.fingerprint].append(one)
    proposals = []
    for some in covered.values():
        labels = Counter(one.label for one in some)
        if labels["false_alarm"] >= _FALSE_ENOUGH and not labels["real"]:
            example = next(one.alert for one in some[::-1] if one.label == "false_alarm")
            proposals.append(Proposal(example=example, labelled_false=labels["false_alarm"], unread=labels["unread"]))
    return sorted(proposals, key=lambda proposal: -proposal.labelled_false)
