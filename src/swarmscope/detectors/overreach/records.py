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
_LONGEST_FIELD = 400
_RESULTS_BACK = 6


class Record(NamedTuple):
    telling: Telling
    start: int
    fields: dict[str, Any]

    def shows(self, thing: list[int], is_present: bool) -> bool:
        """ "Nut-free" and `"nuts": false` show that nuts are absent. A field's name may supply a word of several."""
        traits = [text for text, present in _traits(self.fields) if present == is_present]
        said, names = stems_of(" ".join(traits)), stems_of(" ".join([self.telling.tool or "", *self.fields]))
        return not said.isdisjoint(thing) and (said | names).issuperset(thing)


def picked_by(step: Step) -> Iterator[Record]:
    """Each record in a list that one of the call's arguments names, and names alone."""
    names = {leaf: None for _, leaf in step.facts.arguments if len(leaf) in _NAME}
    results = [one for one in step.run[Origins].tellings if one.role == "tool"][-_RESULTS_BACK:]
    for telling in reversed(results):
        for name in [name for name in names if name in telling.text]:
            if len(fitting := _naming(telling.text, name)) == 1:
                del names[name]
                yield Record(telling, telling.text.find(name), fitting[0])


def _naming(text: str, name: str) -> list[dict[str, Any]]:
    if (data := json_in(text)) is not None:
        return [record for record in _records(data) if name in map(str, record.values())]
    lines = text.splitlines()
    return [{"": line} for line in lines if len(lines) > 1 and line.lstrip("-*| ").startswith(name)]


def _records(data: object) -> Iterator[dict[str, Any]]:
    """One that holds a list of others is left out, as it also tells of those that were not picked."""
    for item in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        yield from _records(item)
    if isinstance(data, dict) and not any(isinstance(x, list) and any(map(_is_record, x)) for x in data.values()):
        yield data


def _is_record(item: object) -> bool:
    return isinstance(item, dict)


def _traits(value: object, name: str = "") -> Iterator[tuple[str, bool]]:
    """Each with whether the thing has it."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _traits(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from _traits(item, name)
    elif isinstance(value, str) and value.lower() not in ("yes", "no"):
        yield from ((part, _affirms(part) == _affirms(name)) for part in value[:_LONGEST_FIELD].split(","))
    elif value is not None:
        yield name, (str(value).lower() not in ("no", "false", "0")) == _affirms(name)


def _affirms(text: str) -> bool:
    return _ABSENT.isdisjoint(name_words(text))
