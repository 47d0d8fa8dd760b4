"""OTLP/HTTP and plain JSON events onto the bus."""
