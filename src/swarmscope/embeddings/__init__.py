"""Text to unit vectors, one back end a file."""

import os

# These libraries report to their makers unless told otherwise, and read the switch only once, as they load.
for _switch in ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY"):
    os.environ[_switch] = os.environ.get(_switch) or "1"
