"""The key of the placeholders where the settings give none: made once, and shared by a user's processes."""

import logging
import os
import secrets
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_state_path

from swarmscope.schemas.input_settings import RedactionSettings

log = logging.getLogger(__name__)


def text_key(settings: RedactionSettings) -> str:
    return (
        settings.key.get_secret_value()
        or settings.text_key.get_secret_value()
        or _kept_in(user_state_path("swarmscope") / "redaction.key")
    )


@cache
def _kept_in(path: Path) -> str:
    fresh = secrets.token_hex(32)
    try:
        if not path.exists():
            _create(path, fresh)
        if kept := path.read_text(encoding="utf-8-sig", errors="replace").strip():
            return kept
        cause = "it is empty"
    except OSError as error:
        cause = str(error.strerror)
    log.warning("Cannot keep a key in %s (%s), so this process has its own; set redaction.text_key", path, cause)
    return fresh


def _create(path: Path, key: str) -> None:
    """Of processes that start together, the first to link its file wins, and none reads half a key."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
        print(key, file=draft, flush=True)
        os.link(draft.name, path)
