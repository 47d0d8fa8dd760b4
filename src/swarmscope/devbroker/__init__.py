"""A one-node Apache Kafka for development and tests."""
