"""Runs an earlier version's code beside today's, on today's libraries."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

Environment = dict[str, str]
PROJECT = Path(__file__).parents[1]


@contextmanager
def versions(earlier: str) -> Iterator[dict[str, Environment]]:
    """The environments in which `python -m swarmscope` is `before` and `today`. `earlier` is a commit or a checkout."""
    with tempfile.TemporaryDirectory() as folder:
        if not Path(earlier).is_dir():
            archive = subprocess.run(["git", "archive", earlier, "src"], cwd=PROJECT, capture_output=True, check=True)
            subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        sources = {"before": Path(earlier if Path(earlier).is_dir() else folder).resolve(), "today": PROJECT}
        # Both are compiled once, as an installed package is, and neither's folder is written to.
        usual = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
        usual["PYTHONPYCACHEPREFIX"] = str(Path(tempfile.gettempdir(), "swarmscope-benchmarks"))
        yield {name: usual | {"PYTHONPATH": str(source / "src")} for name, source in sources.items()}
