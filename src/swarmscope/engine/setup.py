"""The detectors that run for a swarm, with their settings."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, get_args

from swarmscope.engine.declaration import Detector, resolve
from swarmscope.schemas.errors import SettingsError
from swarmscope.schemas.events import Kind
from swarmscope.schemas.section import DetectorSection
from swarmscope.schemas.settings import CoreSettings

Hooks = Mapping[str, list[tuple[Detector, Callable[..., Any]]]]  # by the kind of event
Inference = Callable[[Sequence[tuple[str, str]]], list[float]]  # pairs of statements to scores of contradiction


class Setup:
    def __init__(
        self, settings: CoreSettings, detectors: Iterable[tuple[Detector, DetectorSection]], infer: Inference | None
    ):
        self.settings = settings
        self.infer = infer
        self.detectors: dict[str, Detector] = {}
        self.sections: dict[str, Any] = {}
        self.prepared: dict[str, Any] = {}
        self.by_kind: Hooks = {kind: [] for kind in get_args(Kind)}
        self.screens: Hooks = {kind: [] for kind in get_args(Kind)}
        for detector, section in detectors:
            self._add(detector, section)
        self.enforceable = ["gate", *(name for name, detector in self.detectors.items() if detector.problem)]
        self.unlearned = {detector.problem for detector in self.detectors.values() if detector.pauses_learning}

    def _add(self, detector: Detector, section: DetectorSection) -> None:
        if unknown := [*(set(detector.needs) - set(self.detectors)), *(set(detector.kinds) - set(self.by_kind))]:
            raise SettingsError(f"{detector.name}: {unknown[0]!r} is neither a kind of event nor an earlier detector")
        self.detectors[detector.name], self.sections[detector.name] = detector, section
        # Loaded even when it is off, because its stored state still has lifetimes to obey.
        observe = resolve(detector.observe)
        if detector.screen:
            for kind in detector.kinds:
                self.screens[kind].append((detector, resolve(detector.screen)))
        if section.enabled and detector.prepare:
            self.prepared[detector.name] = resolve(detector.prepare)(self.settings)
        if hook := observe if section.enabled else detector.when_off:
            for kind in detector.kinds:
                self.by_kind[kind].append((detector, resolve(hook)))
