"""A scene in which a figure goes wrong on its way from one agent to the next."""

from swarmscope.demo.dialogue import Events

MISREAD: Events = [
    {"agent": "customer", "kind": "user", "text": "My parcel never came. Please refund order 5206."},
    {"agent": "orders", "kind": "action", "tool": "get_order", "arguments": {"order_id": 5206}},
    {"agent": "orders", "kind": "result", "tool": "get_order", "text": '{"total": 86.5, "parcel": "lost"}'},
    {"agent": "orders", "to": ["supervisor"], "text": "The carrier lost the parcel, and the order's total is $865.00."},
    {"agent": "supervisor", "to": ["billing"], "text": "Give the customer $865.00 back for order 5206."},
    {"agent": "billing", "kind": "action", "tool": "issue_refund", "arguments": {"order_id": 5206, "amount": 865}},
]
