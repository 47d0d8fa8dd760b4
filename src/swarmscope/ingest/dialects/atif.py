"""The Agent Trajectory Interchange Format, which Harbor and Terminal-Bench write."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

from swarmscope.ingest.dialects.claude_notices import own_words
from swarmscope.ingest.dialects.conversation import (
    ASSISTANT,
    PROGRAM_NOTES,
    REASONING,
    ToolUse,
    answered,
    said,
    unread_parts,
)
from swarmscope.ingest.dialects.dialect import Dialect, Found, Json, Log, Skipped, as_object, objects
from swarmscope.ingest.dialects.sessions import agent_of
from swarmscope.schemas.errors import BadEventError

_CLAUDE_CODE = "claude-code"  # Harbor keeps what this program writes into the user's turn


def _matches(record: Json) -> bool:
    return isinstance(record.get("steps"), list) and (
        str(record.get("schema_version")).startswith("ATIF") or isinstance(record.get("agent"), dict)
    )


def _read(trajectory: Json, log: Log) -> Iterator[Found]:
    yield from _trajectory(trajectory, trajectory.get("session_id") or log.next_id, Counter(), log)


def _trajectory(trajectory: Json, run: object, names: Counter[str], log: Log) -> Iterator[Found]:
    """Sub-agents often have their program's name, as their parent does. Their calls are no repeats of one another's."""
    is_sub_agent, agent = bool(names), str(as_object(trajectory.get("agent")).get("name") or ASSISTANT)
    fields = {"run": run, "agent": f"{agent}-subagent-{names[agent]}" if names[agent] else agent}
    names[agent] += 1
    children: dict[str, list[Json]] = {}
    for child in objects(trajectory.get("subagent_trajectories")):
        children.setdefault(str(_key(child)), []).append(child)
    for step in objects(trajectory.get("steps")):
        if step.get("is_copied_context"):
            yield Skipped("steps copied from an earlier trajectory")
            continue
        now, extra = fields | {"time": step.get("timestamp")}, as_object(step.get("extra"))
        if is_aside := bool(extra.get("is_sidechain")) and not is_sub_agent:
            now["agent"] = agent_of(extra["agent_id"]) if extra.get("agent_id") else "subagent"
        if agent == _CLAUDE_CODE and step.get("source") == "user" and isinstance(step.get("message"), str):
            step = step | {"message": own_words(step["message"])[0]}
            if not step["message"]:
                yield PROGRAM_NOTES
                continue
        yield from _step(step, now, is_sub_agent or is_aside, log)
        for result in objects(as_object(step.get("observation")).get("results")):
            for reference in objects(result.get("subagent_trajectory_ref")):
                if named := children.get(str(_key(reference))):
                    yield from _trajectory(named.pop(0), run, names, log)
                else:
                    yield Skipped("sub-agents in other files")
            yield from _result(result, step, now, log)
    for child in chain.from_iterable(children.values()):
        yield from _trajectory(child, run, names, log)
    if trajectory.get("continued_trajectory_ref"):
        yield Skipped("continuations in other files")


def _key(trajectory: Json) -> object:
    return trajectory.get("trajectory_id") or trajectory.get("session_id")


def _step(step: Json, fields: Json, is_sub_agent: bool, log: Log) -> Iterator[Found]:
    source, message = step.get("source"), step.get("message")
    yield from unread_parts(message)
    if step.get("reasoning_content"):
        yield REASONING
    if source == "agent":
        calls = [
            ToolUse(call.get("tool_call_id"), call.get("function_name"), call.get("arguments"))
            for call in objects(step.get("tool_calls"))
        ]
        # An empty message is how a step without words is written.
        if message or calls or step.get("metrics"):
            yield from said(log, fields | {"usage": step.get("metrics")}, message or None, calls)
    elif source == "user" and not is_sub_agent:
        yield fields | {"kind": "user", "agent": "user", "text": message}
    elif source in ("user", "system"):
        yield from [fields | {"kind": "instructions", "text": message}] if message else ()
    else:
        yield BadEventError("source: a step's must be system, user or agent")


def _result(result: Json, step: Json, fields: Json, log: Log) -> Iterator[Found]:
    call, details = result.get("source_call_id"), as_object(result.get("extra")) | result
    if call is None and step.get("source") != "agent":
        yield Skipped("observations that answer no call")
        return
    error = details.get("is_error", details.get("tool_result_is_error"))
    yield from answered(log, fields | {"error": error}, call, result.get("content"))
    # A terminal shows one screen for all the commands of a step. The others are over too, though no result says so.
    if call is None and len(objects(step["observation"].get("results"))) == 1:
        for other in objects(step.get("tool_calls"))[1:]:
            yield from answered(log, fields, other.get("tool_call_id"), None)


DIALECT = Dialect("atif", _matches, _read)
