"""What was found in one file or folder, for the person who named it."""

import re
from collections import Counter

from swarmscope.ingest.dialects.registry import NAMES
from swarmscope.ingest.unpacking import Tally
from swarmscope.schemas.events import Event
from swarmscope.schemas.records import Rejected

_MAX_NAMES = 100_000
_NAMES_SHOWN = 3
_CALL_PARTS = re.compile(r"`\w{0,20}(?:tool|function).?(?:call|use|request)s?` parts", re.IGNORECASE)
_PLAIN_CHAT = "openai-chat"


class Account:
    def __init__(self, name: str):
        self.name = name
        self.tally = Tally()
        self.kinds: Counter[str] = Counter()
        self.first_rejection: Rejected | None = None
        self.left_out = 0  # a folder's other files
        self._left_out_first: list[str] = []
        self._agents: set[int] = set()
        self._runs: set[int] = set()

    def add(self, event: Event) -> None:
        self.kinds[event.kind] += 1
        if len(self._runs) < _MAX_NAMES:
            self._runs.add(hash((event.swarm, event.run)))
        if event.kind in ("message", "action") and len(self._agents) < _MAX_NAMES:
            self._agents.add(hash((event.swarm, event.agent)))

    def leave_out(self, name: str) -> None:
        self.left_out += 1
        self._left_out_first = [*self._left_out_first, name][:_NAMES_SHOWN]

    def what_was_left_out(self) -> str:
        names = ", ".join(self._left_out_first) + ", …" * (self.left_out > _NAMES_SHOWN)
        return f"Left out {counted(self.left_out, 'file')} in no known format from {self.name}: {names}"

    def refusal(self) -> str | None:
        """Another program's log may pass for a chat. Without its calls, it would look as if all had gone well."""
        parts = next(filter(_CALL_PARTS.fullmatch, self.tally.skipped), None)
        is_misread = parts and not self.kinds["action"]
        return f"{self.name} has tool calls in no known format, which were not read: {parts}" if is_misread else None

    def lines(self) -> list[str]:
        dialects = [name for name, _ in self.tally.dialects.most_common()]
        # The plain messages of any conversation look like OpenAI's.
        dialects = [name for name in dialects if name != _PLAIN_CHAT or set(dialects) <= {_PLAIN_CHAT, "events"}]
        found = (
            _names(len(self._agents), "agent"),
            _names(len(self._runs), "run"),
            counted(self.kinds["action"], "call"),
            f"{counted(self.kinds['message'] + self.kinds['user'], 'turn')} ({self.kinds['user']:,} from a person)",
        )
        skipped = "; ".join(f"{what}: {count:,}" for what, count in self.tally.skipped.most_common())
        return [
            f"Read {self.name} as {' and '.join(dialects)}: {', '.join(found)}",
            f"  Skipped {skipped or 'nothing'}",
        ]

    def advice(self) -> str:
        """For a file in which no dialect knew any record."""
        rejection = self.first_rejection
        found = rejection.reason if rejection else "nothing"
        if rejection and rejection.excerpt and rejection.reason.startswith("agent: Field required"):
            found = f"JSON like {rejection.excerpt}"
        return (
            f"{self.name} is in no known format. Found: {found}\n"
            "If these are messages, name their fields: --set input.fields.agent=NAME --set input.fields.text=NAME\n"
            f"If a known program wrote it, name that with --format: {', '.join(NAMES)}"
        )


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _names(number: int, noun: str) -> str:
    return "at least " * (number >= _MAX_NAMES) + counted(number, noun)
