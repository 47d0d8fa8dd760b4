"""What the monitor last said of each swarm's mode. It is kept on disk, for a process that starts in an outage."""

import logging
import tempfile
from pathlib import Path

from pydantic import BaseModel

from swarmscope.schemas.engine_settings import TierRule
from swarmscope.schemas.records import Mode, stable_id
from swarmscope.sdk.recent import Recent
from swarmscope.settings import Settings

log = logging.getLogger("swarmscope.sdk")


class Standing(BaseModel):
    """What is known of a swarm without an answer from the gate."""

    mode: Mode | None = None
    tiers: list[TierRule] = []


class Modes:
    """One file a swarm, so that processes need no lock to share the folder."""

    def __init__(self, settings: Settings, on_disk: bool):
        monitor = settings.sdk.url or f"{settings.broker}/{settings.kafka.prefix}"
        self._folder = settings.cache_dir / "modes" / stable_id(monitor.rstrip("/")) if on_disk else None
        self.heard: Recent[str, Standing] = Recent()  # by this process
        self._has_warned = False

    def recall(self, swarm: str) -> Standing:
        if swarm in self.heard or not self._folder:
            return self.heard.get(swarm, Standing())
        try:
            return Standing.model_validate_json((self._folder / stable_id(swarm)).read_bytes())
        except (OSError, ValueError):
            return Standing()

    def note(self, swarm: str, standing: Standing) -> None:
        is_news, self.heard[swarm] = self.heard.get(swarm) != standing, standing
        if not is_news or not self._folder:
            return
        try:
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("wb", dir=self._folder, delete=False) as file:
                file.write(standing.model_dump_json().encode())
            Path(file.name).replace(self._folder / stable_id(swarm))
        except OSError as error:
            if not self._has_warned:
                log.warning("swarmscope cannot remember the mode; set SWARMSCOPE_CACHE_DIR: %s", error)
            self._has_warned = True
