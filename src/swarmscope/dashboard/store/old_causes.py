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
    "rule": r'the rule "(.+?)"',
}
_LOOPING_TOOL = r"(?:has called|has tried|times with) ([^\s,]+)"


def with_cause(alert: Json) -> Json:
    if alert.get("cause"):
        return alert
    detector, cause = alert["detector"], listed(alert["agents"])
    if detector in _NAMED and (found := re.search(_NAMED[detector], alert["summary"])):
        cause = found[1]
    elif detector == "loop" and (found := re.search(_LOOPING_TOOL, alert["summary"])):
        cause = f"{cause}: {found[1]}"
    # An exception for a hijack needs a fingerprint of the passage, which cannot be made afterwards.
    return alert | {"cause": cause, "exceptable": detector not in ("rule", "hijack")}
