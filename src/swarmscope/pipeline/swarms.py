"""The swarms that one engine keeps, and their retirement."""

import math
from collections.abc import Callable, Iterator

from swarmscope.engine import expiry
from swarmscope.engine.engine import Engine
from swarmscope.engine.observation import Observation
from swarmscope.engine.state import ScopeKey, SwarmState
from swarmscope.engine.timers import TIMERS
from swarmscope.schemas.decisions import Decision
from swarmscope.schemas.records import Record, Rejected

Saved = dict[str, dict[ScopeKey, bytes]]

_SWEEP_SHARE = 20  # a twentieth leaves at once, as choosing them takes a look at all


class Swarms:
    def __init__(self, engine: Engine):
        self.swarms: dict[str, SwarmState] = {}
        self._engine = engine

    def standings(
        self, now: float | None, idle: float, may_leave: Callable[[str], bool] = lambda _: True
    ) -> Iterator[tuple[str, expiry.Standing | None]]:
        """None leaves before the time is known."""
        for name, state in self.swarms.items():
            quiet = 0.0 if now is None else expiry.quiet_for(state, now)
            yield name, expiry.standing(state, quiet, idle, now is not None and may_leave(name))

    def retire_leavers(self, notices: expiry.Notices) -> list[Record]:
        """Those that `expiry.mark` has marked."""
        records = []
        for name, reason in expiry.leavers(self.swarms):
            records += self._engine.retire(state := self.swarms[name], name)
            if not state.scope_keys():
                del self.swarms[name]
            notices.add(name, reason)
            self._on_retired(name, state, reason)
        return records

    def _on_retired(self, name: str, state: SwarmState, reason: expiry.Reason) -> None:
        pass


class RecordedSwarms(Swarms):
    """With no wall clock, silence is counted in other swarms' events, and none expires by time."""

    def __init__(self, engine: Engine, limit: int):
        super().__init__(engine)
        self._limit = limit
        self._notices = expiry.Notices(limit)
        self._inputs = self._active = 0

    def observe(self, item: Observation | Rejected, inputs_before: int = 0) -> list[Record]:
        """`inputs_before` counts those that another engine had, too."""
        if isinstance(item, Rejected):
            return [item]
        self._inputs = max(self._inputs, inputs_before)
        return self._engine.observe(self._hear(item.event.swarm), item) + self._retire_surplus()

    def decide(self, decision: Decision) -> list[Record]:
        return self._engine.decide(self._hear(decision.swarm), decision) + self._retire_surplus()

    def save(self) -> Saved:
        return {name: {key: data for key, data in state.take_changes() if data} for name, state in self.swarms.items()}

    def adopt(self, saved: Saved, order: list[str]) -> None:
        """Another engine's swarms, before any has been retired. `order` is that in which all were first heard."""
        swarms = self.swarms | {name: SwarmState(scopes) for name, scopes in saved.items()}
        self.swarms = {name: swarms[name] for name in order if name in swarms}
        self._active = len(self.swarms)

    def _hear(self, name: str) -> SwarmState:
        if (state := self.swarms.get(name)) is None:
            state = self.swarms[name] = SwarmState()
            self._active += 1
        self._active += state.peek(TIMERS)[expiry.Presence].is_retired
        self._inputs += 1
        expiry.hear(state, self._inputs)
        return state

    def _retire_surplus(self) -> list[Record]:
        if self._active <= self._limit:
            return []
        self._active = self._limit - self._limit // _SWEEP_SHARE
        for name, reason in expiry.choose_leavers(dict(self.standings(self._inputs, math.inf)), self._active).items():
            expiry.mark(self.swarms[name], reason)
        return self.retire_leavers(self._notices)
