"""What intake adds to an event: vectors, and what detectors work out for themselves."""
