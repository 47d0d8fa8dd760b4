"""What runs beside users' agents. It loads neither numpy nor a model."""

from swarmscope.sdk.gate_client import Permission
from swarmscope.sdk.swarm import AsyncSwarm, Swarm

__all__ = ["AsyncSwarm", "Permission", "Swarm"]
