import json
import sys
from contextlib import suppress
from typing import Any

import click
from tenacity import AsyncRetrying, RetryError, retry_if_result, stop_after_delay, wait_fixed

from swarmscope.bus.decisions import local_user
from swarmscope.cli.options import BROKER, with_settings
from swarmscope.cli.reaching import Live, with_live
from swarmscope.cli.running import run_kafka_job
from swarmscope.cli.terminal import plain
from swarmscope.schemas.decisions import Decision
from swarmscope.schemas.errors import SwarmscopeError
from swarmscope.settings import Settings

_CONFIRM_SECONDS = 30


@click.command()
@click.argument("action", type=click.Choice(["list", "approve", "reject"]), default="list")
@click.argument("review", required=False)
@click.option("--note", default="", help="Why.")
@click.option("--by", default=local_user, help="Who decides. [default: your login name]")
@click.option("--all", "everything", is_flag=True, help="List finished reviews too.")
@with_settings(*BROKER)
@with_live
def reviews(
    action: str, review: str | None, note: str, by: str, everything: bool, settings: Settings, live: Live
) -> None:
    """List the reviews that await a person, or approve or reject one.

    REVIEW is an id from the list, which is JSON Lines when piped. The first decision stands.
    """
    if action != "list" and review is None:
        raise click.UsageError(f"{action} needs the review's id")
    known = run_kafka_job(live.reviews())
    if action == "list":
        _show([request for request in known.values() if everything or not request["outcome"]])
        if any(not request["outcome"] for request in known.values()):
            _warn_if_stale(live, settings)
        return
    if review not in known:
        raise SwarmscopeError(f"there is no review {review}")
    decision = Decision.now(action=action, review=review, swarm=known[review]["swarm"], by=by, note=note)
    outcome = known[review]["outcome"] or run_kafka_job(_decide(decision, live))
    if outcome["decision"] != decision.id:
        raise SwarmscopeError(plain(f"too late: the review was {_ending(outcome)}"))
    click.echo(f"The review is {outcome['outcome']}.")


async def _decide(decision: Decision, live: Live) -> Any:
    async def outcome() -> Any:
        return (await live.reviews())[str(decision.review)]["outcome"]

    await live.send_decisions([decision])
    undecided = retry_if_result(lambda found: found is None)
    try:
        return await AsyncRetrying(retry=undecided, wait=wait_fixed(0.5), stop=stop_after_delay(_CONFIRM_SECONDS))(
            outcome
        )
    except RetryError:
        raise SwarmscopeError(
            "the decision is recorded, but no worker has applied it yet; check that one is running"
        ) from None


def _ending(outcome: dict[str, Any]) -> str:
    """Who decided what, or why nobody did."""
    cause = f" by {outcome['by']}" if outcome["by"] else "" if outcome["reason"] else " by its deadline"
    detail = outcome["reason"] or outcome["note"]
    return f"{outcome['outcome']}{cause}{f': {detail}' if detail else ''}"


def _warn_if_stale(live: Live, settings: Settings) -> None:
    with suppress(SwarmscopeError):  # a reviewer's account may not be allowed to look at the groups
        if (behind := run_kafka_job(live.seconds_behind())) > settings.dashboard.lagging_seconds:
            click.echo(
                f"Warning: the workers are {behind:.0f} s behind, so nobody may wait for these any more.", err=True
            )


def _show(requests: list[dict[str, Any]]) -> None:
    for request in requests:
        state = _ending(request["outcome"]) if request["outcome"] else f"due {request['deadline']}"
        call = str(request["context"].get("call") or "")
        lines = (f"{request['id']}  {request['swarm']}  {state}", request["summary"], *call.split("\n"))
        click.echo("\n  ".join(plain(line) for line in lines if line) if sys.stdout.isatty() else json.dumps(request))
    if not requests:
        click.echo("Nothing is waiting.", err=True)
