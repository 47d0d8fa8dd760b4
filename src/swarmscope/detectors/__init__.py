"""The detection engine: a pure function of its ordered input."""
