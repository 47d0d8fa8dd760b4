"""The pages and the JSON API. Each page shows what the route of the same name under /api returns."""

import json
import sqlite3
from collections.abc import Callable
from typing import Any

from prometheus_client import CollectorRegistry, Gauge, generate_latest
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from swarmscope.dashboard.deciding import Desk, Publish, Submit
from swarmscope.dashboard.queries import Query, found, is_api
from swarmscope.dashboard.rendering import load_templates
from swarmscope.dashboard.security import Guard
from swarmscope.dashboard.views import HELD_A_PAGE, RUNS_A_PAGE, Json, Views
from swarmscope.dashboard.views.runs import EVENTS_A_PAGE, ORDERS
from swarmscope.schemas.dashboard_settings import DashboardSettings

Read = Callable[[Views, Query, Request], Json]


def _overview(views: Views, query: Query, _: Request) -> Json:
    return views.overview(query.page_if_asked())


def _swarm(views: Views, query: Query, _: Request) -> Json:
    pages = query.page_if_asked("agents_offset"), query.page(RUNS_A_PAGE, "runs_offset")
    rest = query.choice("runs_order", *ORDERS) or "latest", query.page(HELD_A_PAGE, "held_offset")
    return found(
        views.swarm(query.text("name") or "", query.text("agent") or "", query.window(), *pages, *rest), "swarm"
    )


def _run(views: Views, query: Query, _: Request) -> Json:
    run = views.run(query.text("swarm") or "default", query.text("run"), query.page(EVENTS_A_PAGE), query.text("event"))
    return found(run, "run")


def _detector(views: Views, query: Query, _: Request) -> Json:
    names = query.text("swarm") or "default", query.text("name") or ""
    return found(views.detector(*names, query.text("status"), query.page()), "detector in that swarm")


def _incidents(views: Views, query: Query, _: Request) -> Json:
    incidents = views.incidents(**query.incident_filter(), **query.page()._asdict())
    suggestions = views.suggestions()
    return incidents | {"detectors": suggestions["detector"], "suggestions": suggestions}


def _causes(views: Views, query: Query, _: Request) -> Json:
    wanted = query.incident_filter() | {"q": None}
    return views.causes(query.page(), **wanted) | {"suggestions": views.suggestions()}


def _cause(views: Views, query: Query, _: Request) -> Json:
    swarm, detector, cause = (query.text(name) or "" for name in ("swarm", "detector", "cause"))
    return found(views.cause(swarm, detector, cause, query.page()), "cause")


def _except(views: Views, query: Query, _: Request) -> Json:
    return found(views.exception_preview(query.text("incident") or "", query.page()), "incident")


def _releases(views: Views, query: Query, _: Request) -> Json:
    return found(views.releases(query.text("swarm") or "default", query.text("old"), query.text("new")), "swarm")


def _incident(views: Views, _: Query, request: Request) -> Json:
    return found(views.incident(request.path_params["id"]), "incident")


def _reviews(views: Views, query: Query, _: Request) -> Json:
    return views.reviews(**query.page()._asdict(), also=(query.text("also") or "").split(","))


_PAGES: dict[str, tuple[str, Read]] = {
    "/": ("overview", _overview),
    "/swarm": ("swarm", _swarm),
    "/run": ("run", _run),
    "/detector": ("detector", _detector),
    "/incidents": ("incidents", _incidents),
    "/incidents/{id}": ("incident", _incident),
    "/causes": ("causes", _causes),
    "/cause": ("cause", _cause),
    "/except": ("except", _except),
    "/exceptions": ("exceptions", lambda views, _query, _request: views.exceptions()),
    "/releases": ("releases", _releases),
    "/reviews": ("reviews", _reviews),
}


def _metrics(views: Views) -> bytes:
    registry, status = CollectorRegistry(), views.status()
    for name, meaning, value in (
        ("alerts_unforwarded", "Alerts not yet forwarded.", views.unforwarded()),
        ("pending_reviews", "Reviews that await a person.", status["pending_reviews"]),
        ("failing_receivers", "Receivers of alerts that are failing.", len(status["failing_receivers"])),
        (
            "dashboard_skipped",
            "Records that the dashboard lost or could not read.",
            sum(s["count"] for s in views.skipped()),
        ),
    ):
        Gauge(f"swarmscope_{name}", meaning, registry=registry).set(value)
    return generate_latest(registry)


def create_app(views: Views, submit: Submit, publish: Publish, settings: DashboardSettings) -> Starlette:
    templates, desk = load_templates(), Desk(views, submit, publish)

    def page(name: str, data: Json, request: Request, status: int = 200, **more: object) -> Response:
        context = {"d": data, "status": views.status(), "page": name, "query": request.query_params, **more}
        visitor = {"user": request.state.user, "may_decide": request.state.may_decide}
        return HTMLResponse(templates.get_template(f"{name}.html").render(context | visitor), status)

    def both(path: str, name: str, read: Read) -> list[Route]:
        async def respond(request: Request) -> Response:
            query = Query(request)
            if is_api(request):
                return JSONResponse(read(views, query, request) | {"monitor": views.status()})
            # A run's page can be large, so a browser that has it is sent only the frame around it.
            version = views.run_version(query.text("swarm") or "default", query.text("run")) if name == "run" else None
            if version and version == request.headers.get("x-shown-version"):
                return page("base", {}, request, page=name, version=version)
            return page(name, read(views, query, request), request, version=version, problems=query.problems)

        return [Route(path, respond), Route("/api/overview" if path == "/" else f"/api{path}", respond)]

    async def labels(request: Request) -> Response:
        lines = "".join(json.dumps(label) + "\n" for label in views.labels(Query(request).page_if_asked()))
        headers = {"Content-Disposition": "attachment; filename=labels.jsonl"}
        return Response(lines, 200, headers, "application/x-ndjson")

    async def metrics(_: Request) -> Response:
        return Response(_metrics(views), media_type="text/plain; version=0.0.4")

    async def health(_: Request) -> Response:
        return Response(status_code=200)

    async def failure(request: Request, error: Any) -> Response:
        if is_api(request) or not hasattr(request.state, "user"):
            return JSONResponse({"error": error.detail}, error.status_code)
        return page("error", {"error": error.detail}, request, error.status_code)

    async def storage_failure(_: Request, error: Exception) -> Response:
        return JSONResponse({"error": f"the dashboard's database failed: {error}"}, 503)

    routes = [
        *(route for path, (name, read) in _PAGES.items() for route in both(path, name, read)),
        Route("/api/decisions", desk.decide, methods=["POST"]),
        Route("/api/outcomes", desk.mark_outcome, methods=["POST"]),
        Route("/api/labels", labels),
        Route("/metrics", metrics),
        Route("/healthz", health),
        Mount("/static", StaticFiles(packages=[(__package__, "static")])),
    ]
    return Starlette(
        routes=routes,
        middleware=[Middleware(Guard, settings)],
        exception_handlers={HTTPException: failure, sqlite3.Error: storage_failure},
    )
