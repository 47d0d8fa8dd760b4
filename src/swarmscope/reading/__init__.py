"""How swarmscope reads English and tool calls. Detectors ask here, so that they all agree."""
