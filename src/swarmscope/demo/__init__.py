"""A scripted swarm that goes wrong."""
