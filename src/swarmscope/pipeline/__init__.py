"""The two stages without Kafka. The worker, `replay` and Python callers all run this same code."""
