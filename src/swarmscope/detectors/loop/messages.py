"""Loops of messages: cycles and hand-offs, endless thanks, and blank turns."""

from collections import Counter

import numpy as np
from msgspec import Struct

from swarmscope.detectors.loop import LoopSettings
from swarmscope.detectors.loop.repetition import Repetition, typical_gap
from swarmscope.engine.heartbeats import is_heartbeat
from swarmscope.engine.outputs import AllClear, listed
from swarmscope.engine.state import Array, State, push, touch
from swarmscope.engine.step import Step
from swarmscope.engine.words import among, lexis_of, may_overlap
from swarmscope.reading.answers import without_counters
from swarmscope.reading.words import hash_of

_TEXTS_KEPT = 8
_STREAK_KEPT = 48
_SUBSTANTIAL_WORDS = 20
_POLITE_WORDS = 12  # a longer sentence that comes again is a repeat, however polite it sounds
_SAME_WORDS = 0.9
_TURNS_EACH = 3  # a round of goodbyes is fine, however many take part


class Wording(Struct, array_like=True):
    text: int
    figures: int
    words: Array

    def repeats(self, other: "Wording") -> bool:
        if self.text == other.text:
            return True
        if self.figures != other.figures or len(self.words) < _SUBSTANTIAL_WORDS:
            return False
        if not may_overlap(self.words, other.words, _SAME_WORDS):
            return False
        common = np.count_nonzero(among(self.words, other.words))
        return bool(common >= _SAME_WORDS * (len(self.words) + len(other.words) - common))


class Said(Struct, array_like=True):
    event: str
    agent: str
    seconds: float
    text: int
    pattern: str
    substantial: bool


class Talk(State, tag="loop.messages"):
    texts: dict[str, list[Wording]] = {}
    # Unbroken streaks of messages without news: in the whole run, by each agent, and between each pair.
    streaks: dict[str, list[Said]] = {}


def note_progress(step: Step, agent: str | None = None) -> None:
    """A person's turn, or an agent's new call or result, is news whatever the messages around it say."""
    streaks = step.run[Talk].streaks
    for channel in list(streaks):
        if agent is None or not channel or agent in channel.split("\n"):
            del streaks[channel]


def watch_messages(step: Step) -> Repetition | AllClear | None:
    event, state, limit = step.event, step.run[Talk], step.settings.limits.agents
    wording = _wording(step)
    own = state.texts.get(event.agent, [])
    pattern = _emptiness(step, repeated=any(map(wording.repeats, own)))
    push(own, wording, _TEXTS_KEPT)
    touch(state.texts, event.agent, own, limit)
    channels = ["", event.agent]
    if len(event.to) == 1 and event.to[0] != event.agent:
        channels.append("\n".join(sorted((event.agent, event.to[0]))))
    if pattern is None or (pattern == "cycle" and step.reading("echo").get("is_excused")):
        for channel in channels:
            state.streaks.pop(channel, None)
        # Whether new words say something new is for `echo` to tell, where it is listening.
        return None if step.reading("echo").get("is_judged") else AllClear("stuck")
    said = Said(step.id, event.agent, step.seconds, wording.text, pattern, len(step.words) >= _SUBSTANTIAL_WORDS)
    found = None
    for channel in channels:
        streak = state.streaks.get(channel, [])
        push(streak, said, _STREAK_KEPT)
        touch(state.streaks, channel, streak, limit)
        found = found or _judge(step, streak, channel)
    return found


def _wording(step: Step) -> Wording:
    said = (step.event.text or "").lower()
    text = without_counters(said)
    words, _, figures = step.observation.lexis if text == said else lexis_of(text)
    return Wording(hash_of(step.event.text_hash or " ".join(text.split())), figures, words)


def _emptiness(step: Step, repeated: bool) -> str | None:
    text = step.event.text or ""
    if not text.strip(" \t\r\n.…\u200b\xa0"):
        return "blank"
    if step.is_courtesy and not (repeated and len(step.tokens) > _POLITE_WORDS):
        return "pleasantries"
    return "cycle" if repeated else None


def _judge(step: Step, streak: list[Said], channel: str) -> Repetition | None:
    settings = step.options(LoopSettings)
    turns = Counter(said.agent for said in streak)
    pattern = Counter(said.pattern for said in streak).most_common(1)[0][0]
    substantial = pattern == "cycle" and any(said.substantial for said in streak)
    needed = settings.repeats if substantial else settings.empty_turns
    if len(streak) < needed or turns[step.event.agent] < (2 if pattern == "cycle" else _TURNS_EACH):
        return None
    # While others make progress, one agent's short fixed phrase is its job: "Next, please."
    if channel and len(turns) == 1 and not (substantial or pattern == "blank"):
        return None
    times = [said.seconds for said in streak if said.agent == step.event.agent]
    gap = typical_gap(times)
    if pattern == "cycle" and gap >= settings.slow_seconds and (len(turns) == 1 or not substantial):
        return None
    in_unison = len(turns) > 1 and len({said.text for said in streak}) == 1
    # Agents that answer each other may keep time too, so among several only the words can show a heartbeat.
    if pattern != "blank" and is_heartbeat(step, times if len({said.text for said in streak}) == 1 else ()):
        return None
    if pattern == "cycle" and (in_unison or step.reading("echo").get("restates")):
        return None  # saying what the others say is an echo
    agents = sorted(turns)
    what = {"blank": "blank messages", "pleasantries": "pleasantries", "cycle": "repeats of earlier messages"}[pattern]
    summary = (
        f"{listed(agents)} {'has' if len(agents) == 1 else 'have'} sent nothing but {what} for {len(streak)} turns."
    )
    return Repetition(pattern, len(streak), needed, agents, summary, [said.event for said in streak[-8:]])
