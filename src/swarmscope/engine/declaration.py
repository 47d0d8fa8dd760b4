"""What a detector says of itself. The SDK loads every declaration with the settings, so this needs no numpy."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name
from typing import Any, get_args

from swarmscope.schemas.events import Kind
from swarmscope.schemas.records import Verdict
from swarmscope.schemas.section import DetectorSection

Hook = Callable[..., Any] | str  # a function, or `module:function` to import it only when the engine starts


@dataclass(frozen=True, kw_only=True)
class Detector:
    name: str
    observe: Hook  # (step) -> outputs, for each event of its `kinds`
    problem: str | None = None  # what its incidents are called; None if it never alerts
    kinds: Collection[str] = get_args(Kind)
    settings: type[DetectorSection] = DetectorSection
    verdict: type[Verdict] = Verdict
    needs: Collection[str] = ()  # earlier detectors whose readings it uses
    specificity: int = 0  # of the detectors that see one problem, the most specific names the incident
    pauses_learning: bool = False  # what its incidents' agents say is not taken as normal
    passages: Hook | None = None  # (event) -> texts for intake to embed
    intake: Hook | None = None  # (options, settings, embedder) -> (observations -> one `step.from_intake` each) or None
    history: Hook | None = None  # (a swarm's state) -> entries for `swarmscope history`
    screen: Hook | None = None  # (step) -> outputs, before any excerpt is made, even when off; may set `step.leaks`
    on_timer: Hook | None = None  # (step, the timer's name) -> outputs
    on_close: Hook | None = None  # (step) -> outputs, when a run in which agents have worked ends or expires
    on_ask: Hook | None = None  # (step) -> outputs, for an ask whose call a hook has reported already
    on_reset: Hook | None = None  # (step, agent), after one agent's learned state was forgotten
    on_accept: Hook | None = None  # (step, the incident's subject), when one of its incidents is the new normal
    when_off: Hook | None = None  # in place of `observe`, for what others rely on even then
    prepare: Hook | None = None  # (settings) -> `step.prepared`, once at the start; may raise SettingsError


_named = cache(resolve_name)  # some hooks are looked up for every event


def resolve(hook: Hook) -> Callable[..., Any]:
    function: Callable[..., Any] = _named(hook) if isinstance(hook, str) else hook
    return function
