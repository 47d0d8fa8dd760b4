"""The Kafka worker: its intake and detect stages and its state journal."""
