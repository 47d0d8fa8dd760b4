"""Containers: JSON, JSON Lines and CSV, as people save them."""

from swarmscope.ingest.files.file_log import STANDARD_INPUT
from swarmscope.ingest.files.reading import read_file, read_lines

__all__ = ["STANDARD_INPUT", "read_file", "read_lines"]
