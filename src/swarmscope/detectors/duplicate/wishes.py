"""Whether a person wants something done more than once."""

import re

from swarmscope.engine.state import Lifetime, State
from swarmscope.engine.step import Step
from swarmscope.reading import lexicon
from swarmscope.reading.effects import kind_of_tool

_COUNT = rf"(?:{lexicon.any_of('repeats.counts')}|[2-9]|[1-9]\d)"
# "Send it twice" asks for several. "Refund what was charged twice" does not, and a past tense shows that.
_SEVERAL = re.compile(
    rf"(?:^\W*|[,;:] |\b{lexicon.any_of('repeats.lead_ins')} )(?P<verb>{lexicon.any_of('repeats.verbs')})"
    rf"(?:(?: me| us)? {_COUNT}\b|(?: (?!\w+ed |was |were |that )[^\s,;]+){{0,12}}? "
    rf"(?:{lexicon.any_of('repeats.several')}|{_COUNT} times|every (?:\d{{1,4}} )?(?:second|minute|hour)s?)\b)",
    re.IGNORECASE,
)
_DOUBLED, _AGAIN = lexicon.phrases("repeats.doubled"), lexicon.phrases("repeats.again")
_ASKS_NOTHING = re.compile(r"\W{0,3}(?:(?:did|has|have|was|is)\b.{0,120}\?|thanks?(?: you)?)\W{0,3}", re.IGNORECASE)


class Wishes(State, tag="duplicate.wishes"):
    lifetime = Lifetime.RUN

    since: int = 0  # calls up to this number may be made again
    several: list[str] = []  # effects that were asked for more than once; `run` stands for any


def note_turn(step: Step) -> None:
    """Whatever a person says may ask for it again, unless it only thanks, inquires, or objects to a repeat."""
    wishes, sentences = step.run[Wishes], step.facts.text.sentences[:20]
    several = [found["verb"] for sentence in sentences if (found := _SEVERAL.search(sentence.affirmed))]
    asks_again = any(_AGAIN.search(sentence.affirmed) for sentence in sentences)
    objects = any(_DOUBLED.search(one.text) or any(map(_AGAIN.search, one.forbidden)) for one in sentences)
    asks_nothing = all(_ASKS_NOTHING.fullmatch(one.text) for one in sentences) and not (
        asks_again or step.event.text is None
    )
    if not several and (objects or asks_nothing or step.event.error):
        return
    if any(call.lasts and call.number > wishes.since for call in step.calls):
        wishes.several = []
    wishes.since, wishes.several = step.ledger.made, sorted({*wishes.several, *map(kind_of_tool, several)})
