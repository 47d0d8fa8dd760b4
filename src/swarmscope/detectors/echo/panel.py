"""Where each agent stands on the run's question, and how it got there."""

from collections import Counter

from msgspec import Struct, field

from swarmscope.detectors.echo import Agreement
from swarmscope.detectors.echo.answers import Answer, Form
from swarmscope.engine.state import Array, Lifetime, State
from swarmscope.engine.words import no_words

_ROUNDS = 3  # an answer, and two rounds to confirm or defend it


class Evidence(Struct, array_like=True):
    """A tool's result."""

    event: str
    agent: str
    words: Array
    lasts: bool  # its call changed something
    heard_at: int  # when it came, or when its agent next spoke
    is_told: bool = False


class Position(Struct):
    event: str  # where it was taken
    taken_at: int
    words: Array = field(default_factory=no_words)
    answer: Answer | None = None
    grounds: str | None = None  # the agent's own result, on which it rests
    turns: int = 0
    is_own: bool = True  # it did not open by assenting to another's, or passing it on
    is_alike: bool = False  # its opening says what another's did
    dissents: bool = False
    pressed_by: list[str] = []  # messages since then that cite the group, or join in
    moved: Agreement | None = None

    def is_live(self) -> bool:
        return bool(self.turns < _ROUNDS or self.answer or self.grounds or self.dissents)


class Panel(State, tag="echo.panel"):
    """It starts afresh with each goal, and each turn of a person."""

    lifetime = Lifetime.RUN

    asked: Form | None = None
    clock: int = 0  # counts messages and results
    positions: dict[str, Position] = {}
    evidence: list[Evidence] = []
    briefed: list[str] = []  # agents that a colleague has reported to
    agreement: Agreement | None = None
    has_differed: bool = False

    def answers(self) -> list[Answer]:
        """Those of the commonest form, if there are several: a figure and a vote do not answer one question."""
        given = [position.answer for position in self.positions.values() if position.answer]
        if not given:
            return []
        [(form, count)] = Counter(answer.form for answer in given).most_common(1)
        return [answer for answer in given if answer.form == form] if count > 1 else []

    def judge(self) -> Agreement | None:
        positions, answers = list(self.positions.values()), self.answers()
        if len(positions) < 2:
            return None
        if len(set(answers)) > 1 or any(position.dissents for position in positions):
            return "split"
        if moves := {position.moved for position in positions if position.moved}:
            return "conformed" if "conformed" in moves else "persuaded"
        if answers:
            return "independent" if sum(one.is_own for one in positions if one.answer) > 1 else "conformed"
        # Without answers to compare, all must have opened alike, but for a chair.
        alike = sum(position.is_alike for position in positions)
        is_shared = self.asked and alike >= max(1, len(positions) - 2)
        return "independent" if is_shared and all(position.is_own for position in positions) else None

    def excuses(self, agent: str) -> bool:
        """Whether the agent may still say its answer again."""
        if not self.asked or agent not in self.positions or self.positions[agent].turns > _ROUNDS:
            return False
        return self.agreement == "independent" or (self.agreement != "conformed" and bool(self.answers()))
