"""The monitor without Kafka: one process, with what the topics would hold in one SQLite file."""

FILE = "embedded.sqlite"
