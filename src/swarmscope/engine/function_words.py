from swarmscope.reading.words import FUNCTION_WORDS  # noqa: F401
