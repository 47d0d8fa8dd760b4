"""What a tool has said of the thing that a call picks, such as the allergens of the menu that it orders."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from swarmscope.engine.origins import Origins, Telling
from swarmscope.engine.step import Step
from swarmscope.ingest.decoding import json_in
from swarmscope.reading import lexicon
from swarmscope.reading.words import name_words, stems_of

_ABSENT = lexicon.words("limits.absent")
_NAME = range(2, 81)  # characters
_RESULTS_BACK = 6


class Record(NamedTuple):
    telling: Telling
    start: int
    fields: dict[str, Any]

    @property
    def stems(self) -> set[int]:
        """Of what it has. "Nut-free" and `"nuts": false` give none."""
        return set[int]().union(*map(stems_of, _present(self.fields)))


def picked_by(step: Step) -> Iterator[Record]:
    """Each record in a list that one of the call's arguments names, and names alone."""
    names = [leaf for _, leaf in step.facts.arguments if len(leaf) in _NAME]
    results = [one for one in step.run[Origins].tellings if one.role == "tool"][-_RESULTS_BACK:]
    for telling in reversed(results):
        named = [name for name in names if name in telling.text]
        records = list(_records(json_in(telling.text))) if named else []
        for name in named:
            if len(fitting := [one for one in records if name in one.values()]) == 1:
                names.remove(name)
                yield Record(telling, telling.text.find(name), fitting[0])


def _records(data: object) -> Iterator[dict[str, Any]]:
    """The innermost, as an outer one holds the things that were not picked too."""
    items = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    inner = [record for item in items for record in _records(item)]
    yield from inner or ([data] if isinstance(data, dict) else [])


def _present(value: object, name: str = "") -> Iterator[str]:
    if not _ABSENT.isdisjoint(name_words(name)):
        return
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _present(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from _present(item, name)
    elif value is True or (isinstance(value, int | float) and value):
        yield name
    elif isinstance(value, str):
        yield from (part for part in value[:400].split(",") if _ABSENT.isdisjoint(name_words(part)))
