"""Protected text: what it is, and how it is kept out of the outputs."""
