"""What the pages show and the JSON API returns."""

from collections.abc import Iterable
from typing import Any

from swarmscope.dashboard.releasing import released_by_switch
from swarmscope.dashboard.store import Store
from swarmscope.dashboard.store.database import Json
from swarmscope.dashboard.views import (
    calls,
    causes,
    decisions,
    incidents,
    measures,
    monitor,
    releases,
    runs,
    swarms,
    trends,
    verdicts,
)
from swarmscope.dashboard.views.enforcement import Enforcement
from swarmscope.dashboard.views.monitor import Pipeline
from swarmscope.dashboard.views.paging import EVERYTHING, FIRST_PAGE, PAGE, Page
from swarmscope.dashboard.views.series import Window, series
from swarmscope.dashboard.views.swarms import Freshness
from swarmscope.schemas.dashboard_settings import DashboardSettings

__all__ = ["Json", "Pipeline", "Views"]

RUNS_A_PAGE = 20
HELD_A_PAGE = 10
_MAIN_CAUSES = 3
_MAIN_MEASURES = 4
_FIRST_HELD = Page(HELD_A_PAGE)
_LATEST_READINGS = Window()
_FIRST_RUNS = Page(RUNS_A_PAGE)
_FIRST_EVENTS = Page(runs.EVENTS_A_PAGE)


class Views:
    def __init__(self, store: Store, settings: DashboardSettings, pipeline: Pipeline):
        self._store = store
        self._settings = settings
        self.pipeline = pipeline

    def status(self) -> Json:
        return monitor.status(self._store, self._settings, self.pipeline)

    def unforwarded(self) -> int:
        """What the slowest receiver has yet to take. What a silence holds back does not count."""
        counted = """SELECT (SELECT count(*) FROM alerts WHERE seq > ?)
            + (SELECT count(*) FROM outbox WHERE receiver = ? AND NOT parked)"""
        store = self._store
        return max((store.value(counted, store.fact(key, 0), key) for key in self.pipeline.receivers), default=0)

    def skipped(self) -> list[Json]:
        """The records of the topics that never got here, by topic and cause."""
        return self._store.rows("SELECT * FROM skipped ORDER BY at DESC")

    def enforcement(self) -> Enforcement:
        return Enforcement(self._store, self.pipeline.enforceable)

    def overview(self, page: Page = EVERYTHING) -> Json:
        """A recording is over, so all that was found in it is of interest, and not only what is still open."""
        recording = self.pipeline.recording
        rejected = self._store.row("SELECT at, reason FROM rejected ORDER BY at DESC") or {"at": None, "reason": None}
        return {
            **(self.incidents(limit=20) if recording else self.incidents(state="open", limit=10)),
            "resolved": [] if recording else incidents.lately_resolved(self._store, 5),
            "unreviewed": incidents.unreviewed(self._store, 5),
            "unreviewed_total": self._store.value("SELECT coalesce(sum(unreviewed), 0) FROM swarms"),
            "swarms": [swarm | self._course(swarm["swarm"], _MAIN_MEASURES) for swarm in self.swarms(page=page)],
            "swarms_total": self._store.value("SELECT count(*) FROM swarms"),
            "offset": page.offset,
            "rejected": {"count": self._store.fact("rejected"), **rejected},
            "skipped": self.skipped(),
        }

    def swarms(self, name: str | None = None, page: Page = EVERYTHING) -> list[Json]:
        """Worst first. A name is looked up as it is once redacted."""
        found = swarms.listed(self._store, self._freshness(), page, name and self.swarm_name(name))
        enforcement = self.enforcement()
        return [swarm | {"enforcement": enforcement.of(swarm["swarm"])} for swarm in found]

    def _course(self, swarm: str, most_measures: int | None = None) -> Json:
        """Whether it is getting better or worse."""
        store = self._store
        return {
            **trends.of_swarm(store, swarm, trends.stretches(store, swarm)),
            "measures": measures.over_time(store, swarm, most_measures),
            "causes": causes.main(store, swarm, _MAIN_CAUSES),
        }

    def swarm_name(self, name: str) -> str:
        """As the swarm's records carry it."""
        known = self._store.value("SELECT swarm FROM swarms WHERE swarm = ?", name)
        return str(known or self._store.redactor.name(name))

    def swarm(
        self,
        name: str,
        agent: str = "",
        window: Window = _LATEST_READINGS,
        agents: Page = EVERYTHING,
        run_page: Page = _FIRST_RUNS,
        run_order: str = "latest",
        held: Page = _FIRST_HELD,
    ) -> Json | None:
        if not (found := self.swarms(name)):
            return None
        name = found[0]["swarm"]
        return {
            **found[0],
            "agent": agent,
            **series(self._store, name, agent, window),
            "per_agent": swarms.agents(self._store, name, self._freshness(), agents),
            "agents_offset": agents.offset,
            "runs": runs.listed(self._store, name, run_page, run_order),
            "runs_offset": run_page.offset,
            **self._course(name),
            **calls.stopped(self._store, name, held),
            **swarms.figures(self._store, name, agents),
            **self.incidents(swarm=name, limit=5),
        }

    def detector(self, swarm: str, name: str, status: str | None = None, page: Page = FIRST_PAGE) -> Json | None:
        found = verdicts.of_detector(self._store, self.swarm_name(swarm), name, status, page)
        return found if found["counts"] or (name in self.enforcement().detectors and self.swarms(swarm)) else None

    def run(self, swarm: str, run: str | None, page: Page = _FIRST_EVENTS, around: str | None = None) -> Json | None:
        names = self.swarm_name(swarm), run and self._store.redactor.name(run)
        return runs.one(self._store, swarm, run, page, around) or runs.one(self._store, *names, page, around)

    def run_version(self, swarm: str, run: str | None) -> str:
        names = {(swarm, run), (self.swarm_name(swarm), run and self._store.redactor.name(run))}
        return "-".join(self._store.version_of_run(*name) for name in sorted(names, key=str))

    def incidents(
        self, swarm: str | None = None, state: str | None = None, offset: int = 0, limit: int = PAGE, **more: Any
    ) -> Json:
        wanted = incidents.Filter(swarm=swarm and self.swarm_name(swarm), state=state, **more)
        return incidents.search(self._store, wanted, Page(limit, offset))

    def suggestions(self) -> dict[str, list[str]]:
        return incidents.suggestions(self._store)

    def incident(self, key: str) -> Json | None:
        found = incidents.one(self._store, key)
        return found and found | {"exception": causes.covering(self._store, found)}

    def causes(self, page: Page = FIRST_PAGE, swarm: str | None = None, **more: Any) -> Json:
        return causes.ranked(self._store, incidents.Filter(swarm=swarm and self.swarm_name(swarm), **more), page)

    def cause(self, swarm: str, detector: str, cause: str, page: Page) -> Json | None:
        name: Json = {"swarm": swarm, "detector": detector, "cause": cause}
        if not (found := self.causes(**name)["causes"]):
            return None
        listed = self.incidents(**name, **page._asdict())
        return {"cause": found[0], "stretches": trends.stretches(self._store, found[0]["swarm"])} | listed

    def undecided(self, swarm: str, detector: str, cause: str, action: str, limit: int) -> list[Json]:
        return causes.undecided(self._store, (self.swarm_name(swarm), detector, cause), action, limit)

    def exceptions(self) -> Json:
        return causes.exceptions(self._store)

    def exception_preview(self, key: str, page: Page) -> Json | None:
        found = self.incident(key)
        return found and causes.preview(self._store, found, page)

    def releases(self, swarm: str, old: str | None, new: str | None) -> Json | None:
        return releases.compare(self._store, self.swarm_name(swarm), old, new) if self.swarms(swarm) else None

    def released_by_switch(self, swarm: str, detector: str | None) -> list[Json]:
        """The waiting calls that would run if that detector, or all, only monitored."""
        name = self.swarm_name(swarm)
        enforced = [key for key, one in self.enforcement().of(name)["detectors"].items() if one["mode"] == "enforce"]
        return released_by_switch(decisions.waiting_calls(self._store, name), enforced, detector)

    def marks(self, incident: str) -> Json:
        return decisions.marks(self._store, incident)

    def labels(self, page: Page = EVERYTHING) -> list[Json]:
        return incidents.labels(self._store, page)

    def reviews(self, offset: int = 0, limit: int = PAGE, also: Iterable[str] = ()) -> Json:
        queue = decisions.queue(self._store, Page(limit, offset), list(also))
        return queue | {
            part: [calls.explained(self._store, one) for one in queue[part]] for part in ("pending", "also")
        }

    def review(self, key: str) -> Json | None:
        return next(iter(decisions.reviews(self._store, "id = ?", key)), None)

    def _freshness(self) -> Freshness:
        return Freshness(self.status()["state"], self._settings.silent_seconds)
