"""Text to unit vectors, one back end a file."""
