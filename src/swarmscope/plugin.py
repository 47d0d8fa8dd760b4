"""All that a plug-in imports. See docs/writing-a-detector.md."""

from swarmscope.engine.calls import Call
from swarmscope.engine.declaration import Detector
from swarmscope.engine.evidence import quote
from swarmscope.engine.origins import Origins
from swarmscope.engine.outputs import AllClear, Output, Reading
from swarmscope.engine.requests import Request
from swarmscope.engine.state import Lifetime, State, push, touch
from swarmscope.engine.step import Step
from swarmscope.schemas.records import Verdict
from swarmscope.schemas.section import DetectorSection

__all__ = [
    "AllClear",
    "Call",
    "Detector",
    "DetectorSection",
    "Lifetime",
    "Origins",
    "Output",
    "Reading",
    "Request",
    "State",
    "Step",
    "Verdict",
    "push",
    "quote",
    "touch",
]
