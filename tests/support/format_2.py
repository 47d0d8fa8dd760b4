"""What the release 58588c3 stored for one swarm, `shop`, and the values that it read back. Never remake the file.

The swarm enforces, and is in the middle of a dozen runs. Every kind of state is filled.
"""

import base64

from support import stored

_FIXTURE = stored.fixture("format-2-values")

SETTINGS = _FIXTURE["settings"]
NOW = _FIXTURE["now"]
PENDING = _FIXTURE["pending"]  # the reviews of two held calls, by run
STATE = stored.state_records(_FIXTURE)
INTERNAL = [base64.b64decode(record) for record in _FIXTURE["internal"]]  # which the state does not reflect yet
VALUES = _FIXTURE["values"]


def write_database(path):
    path.write_bytes(base64.b64decode(_FIXTURE["dashboard"]))
    return path
