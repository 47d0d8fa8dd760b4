import asyncio
import sys
from contextlib import aclosing
from difflib import get_close_matches

import click
from pydantic import ValidationError

from swarmscope.bus.decisions import local_user, redacted
from swarmscope.cli.options import BROKER, with_settings
from swarmscope.cli.reaching import Live, with_live
from swarmscope.cli.running import run_kafka_job
from swarmscope.cli.terminal import plain
from swarmscope.dashboard.releasing import released_by_switch
from swarmscope.schemas.decisions import Decision
from swarmscope.schemas.errors import SwarmscopeError, explain
from swarmscope.settings import Settings

_SEARCH_SECONDS = 20


@click.command()
@click.argument("swarm")
@click.argument("switch_to", type=click.Choice(["monitor", "enforce"]))
@click.option("--detector", metavar="NAME", help="Only this one, such as loop. [default: all]")
@click.option("--by", default=local_user, help="Who decides. [default: your login name]")
@click.option("--yes", is_flag=True, help="Do not ask before waiting calls are released.")
@with_settings(*BROKER)
@with_live
def mode(swarm: str, switch_to: str, detector: str | None, by: str, yes: bool, settings: Settings, live: Live) -> None:
    """Switch a swarm's enforcement on or off, without a restart.

    This wins over the workers' settings, and is kept with the swarm's state. Switching off lets held calls run.
    They are listed first, and a terminal asks.
    """
    if detector is not None and detector not in settings.enforceable():
        # The workers may run plug-ins that are not installed here.
        names = {*settings.enforceable(), *run_kafka_job(live.enforcement()).policy.enforceable}
        if detector not in names:
            raise click.BadParameter(f"{detector!r} is not one of {', '.join(sorted(names))}", param_hint="--detector")
    try:
        decision = Decision.now(action="set_mode", swarm=swarm, mode=switch_to, detector=detector, by=by)
    except ValidationError as error:
        raise click.UsageError(explain(error)) from error
    if switch_to == "monitor":
        _say_what_is_released(redacted(decision, settings), live, ask=sys.stdin.isatty() and not yes)
    run_kafka_job(live.send_decisions([decision]))
    click.echo(plain(f"Sent: {detector or 'every detector'} of {swarm} will {switch_to}."))
    try:
        warning = run_kafka_job(_warning_if_unseen(redacted(decision, settings).swarm, live))
    except (SwarmscopeError, TimeoutError):
        warning = "Could not check that a swarm of this name has been seen."
    if warning:
        click.echo(plain(warning), err=True)


def _say_what_is_released(decision: Decision, live: Live, ask: bool) -> None:
    try:
        requests = run_kafka_job(live.reviews()).values()
        modes = run_kafka_job(live.enforcement()).modes(decision.swarm)
    except SwarmscopeError:  # an account may be allowed to decide, and not to read
        click.echo("Could not check which waiting calls this lets run.", err=True)
    else:
        waiting = [
            one
            for one in requests
            if one["swarm"] == decision.swarm and one["subject"] == "action" and not one["outcome"]
        ]
        enforced = [name for name, (now, _) in modes.items() if now == "enforce"]
        if not (released := released_by_switch(waiting, enforced, decision.detector)):
            return
        lines = (plain(f"  {request['id']}  {request['summary']}") for request in released)
        click.echo("\n".join(["This lets these waiting calls run at once:", *lines]), err=True)
    if ask:
        click.confirm("Switch anyway?", abort=True, err=True)


async def _warning_if_unseen(swarm: str, live: Live) -> str | None:
    others = set()
    async with asyncio.timeout(_SEARCH_SECONDS), aclosing(live.known_swarms()) as names:
        async for name in names:
            if name == swarm:
                return None
            others.add(name)
    hint = "".join(f" Did you mean {name}?" for name in get_close_matches(swarm, others, 1))
    return f"Warning: the workers have never seen a swarm named {swarm}. The mode applies if it appears.{hint}"
