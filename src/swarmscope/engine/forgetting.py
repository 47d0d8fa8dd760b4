"""What a reset, a change of model and a swarm's retirement forget, by the lifetime that each kind of state declares."""

from collections.abc import Sequence
from contextlib import suppress

from swarmscope.engine.declaration import resolve
from swarmscope.engine.enforcement import Switches
from swarmscope.engine.exceptions import EXCEPTIONS
from swarmscope.engine.protected.briefs import Brief
from swarmscope.engine.roster import Roster, SeenIds
from swarmscope.engine.running import run_named
from swarmscope.engine.state import SWARM, Lifetime, State, SwarmState, kinds_with
from swarmscope.engine.step import Step
from swarmscope.engine.words import WordCounts


def forget_normal(step: Step, agents: Sequence[str] | None, runs: Sequence[str | None]) -> None:
    """For these agents, or with None for the whole swarm."""
    kinds, state = kinds_with(Lifetime.RUN, Lifetime.LEARNED), step.state
    names = [name for name in step.swarm[Roster].agents if agents is None or name in agents]
    for kind in kinds:
        if agents is None:
            step.swarm.forget(kind)
        for name in names:
            state.scope(("agent", name)).forget(kind)
        for scope in (state.scope(("run", run)) for run in runs):
            if agents is None or not scope.has(kind) or not _forgets(scope[kind], agents):
                scope.forget(kind)
    for detector in step.setup.detectors.values():
        if agents is not None and detector.on_reset:
            for name in names:
                run_named(step, detector, resolve(detector.on_reset), name)


def _forgets(state: State, agents: Sequence[str]) -> bool:
    with suppress(Exception):  # a plug-in's may raise anything, and then all of it goes
        return state.forget_agents(agents)
    return False


def forget_vectors(state: SwarmState, keep_knowledge: bool) -> None:
    kinds = kinds_with(Lifetime.LEARNED, Lifetime.VECTORS)
    if not keep_knowledge:
        kinds += kinds_with(Lifetime.KNOWLEDGE)
    for key in state.scope_keys():
        for kind in kinds:
            state.scope(key).forget(kind)
        if key[0] == "brief":
            state.scope(key)[Brief].vectors.clear()


def knows_something(state: SwarmState) -> bool:
    """Whether it holds memories or protected texts, which agents may publish only once."""
    return any(kind in ("memory", "brief") for kind, _ in state.scope_keys())


def forget_swarm(state: SwarmState, keep_knowledge: bool) -> None:
    """What it can learn again goes. Operators' switches and exceptions always stay, for a swarm that returns."""
    modes, keeps = state.peek(SWARM)[Switches].modes, keep_knowledge and knows_something(state)
    learned: list[type[State]] = [*kinds_with(Lifetime.RUN, Lifetime.LEARNED, Lifetime.VECTORS), SeenIds, WordCounts]
    for key in state.scope_keys():
        if key == EXCEPTIONS:
            continue
        if not keeps or key[0] not in ("swarm", "agent", "memory", "brief"):
            state.drop(key)
        elif key[0] in ("swarm", "agent"):
            for kind in learned:
                state.scope(key).forget(kind)
    if modes:
        state.scope(SWARM)[Switches].modes = modes
