"""The demo's two releases of an agent that ships parcels."""

from swarmscope.demo.dialogue import END, Events


def _parcel(order: int, release: str, fails: bool) -> Events:
    call = {"agent": "shipper", "tool": "create_label"}
    events: Events = [
        {"agent": "operator", "kind": "user", "text": f"Ship order {order}."},
        call | {"kind": "action", "arguments": {"order": order}},
        call | {"kind": "result", "text": "Error: the postcode is missing" if fails else "Label created"},
        {"agent": "shipper", "text": "I could not create the label." if fails else "The label is ready."},
        END,
    ]
    return [event | {"run": f"parcel-{order}", "release": release} for event in events]


GOOD = [event for order in range(4100, 4120) for event in _parcel(order, "v41", fails=order == 4107)]
BAD = [event for order in range(4120, 4132) for event in _parcel(order, "v42", fails=order % 4 != 1)]
