"""Alerts that were written before they had a `cause` get one from their summary."""

import re

from swarmscope.dashboard.store.database import Json
from swarmscope.engine.outputs import listed

# For each detector, where its summaries named what the cause is now.
_NAMED = {
    "hijack": r"the result of (.+?)(?: \(|, which |\.$)",
    "claim": r"call to (\S+)",
    "duplicate": r"(\S+) succeeded ",
    "stall": r"(?:handed work|call) to ([^\s,]+)",
    "budget": r"\b(steps|tokens|cost)\b",
    "rule": r'the rule "(.+?)"',
}
# And how the others word a cause around the agents.
_WORDED = {
    "drift": "{} goes off course",
    "echo": "agents restate each other",
    "interrupt": "people lose faith in {}",
    "competence": "{} answers beyond what it knows",
    "contradiction": "{} contradicts itself",
}
_LOOPING_TOOL = r"(?:has called|has tried|times with) ([^\s,]+)"


def with_cause(alert: Json) -> Json:
    if alert.get("cause"):
        return alert
    detector = alert["detector"]
    cause = _WORDED.get(detector, "{}").format(listed(alert["agents"]))
    if detector in _NAMED and (found := re.search(_NAMED[detector], alert["summary"])):
        cause = found[1]
    elif detector == "loop" and (found := re.search(_LOOPING_TOOL, alert["summary"])):
        cause = f"{cause}: {found[1]}"
    # An exception for a hijack needs a fingerprint of the passage, which cannot be made afterwards.
    return alert | {"cause": cause, "exceptable": detector not in ("rule", "hijack")}
