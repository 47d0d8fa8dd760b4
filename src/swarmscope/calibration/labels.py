"""Reviewers' judgements of past incidents."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError, model_validator

from swarmscope.calibration.episodes import Episode
from swarmscope.ingest.decoding import decode_json
from swarmscope.ingest.files import read_lines
from swarmscope.schemas.errors import BadEventError, SwarmscopeError, explain
from swarmscope.schemas.events import Event, Name
from swarmscope.settings import Settings


class Label(BaseModel):
    """Without a `detector`, it holds for all of them."""

    swarm: Name = "default"
    run: Name | None = None
    event: Name | None = None
    detector: str | None = None
    label: Literal["real", "false_alarm"]

    @model_validator(mode="after")
    def _require_place(self) -> Self:
        if self.run is None and self.event is None:
            raise ValueError("a label needs a `run` or an `event`")
        return self


def read_labels(path: Path, settings: Settings) -> list[Label]:
    labels = []
    for number, line in enumerate(read_lines(path, settings), start=1):
        try:
            labels.append(Label.model_validate(decode_json(line)))
        except (BadEventError, ValidationError) as error:
            cause = explain(error) if isinstance(error, ValidationError) else error
            raise SwarmscopeError(f"{path}, label {number}: {cause}") from None
    return labels


def place_labels(labels: Sequence[Label], events: Sequence[Event], episodes: list[Episode]) -> list[tuple[int, Label]]:
    """Each label that matches the recording, with the number of its episode."""
    by_run: dict[tuple[str, str | None], int] = {}
    by_event: dict[tuple[str, str | None], int] = {}
    for number, episode in enumerate(episodes):
        for position in episode:
            event = events[position]
            by_run[event.swarm, event.run] = number
            # An id is unique only within its run, and a label that names no run most likely means an event without one.
            if event.run is None or (event.swarm, event.id) not in by_event:
                by_event[event.swarm, event.id] = number
    places = (by_run.get((at.swarm, at.run)) if at.run else by_event.get((at.swarm, at.event)) for at in labels)
    return [(number, label) for number, label in zip(places, labels, strict=True) if number is not None]
