"""A report of a call that was never made."""

import re

from swarmscope.detectors.claim.untruth import Untruth
from swarmscope.detectors.claim.wording import OWN_DEED, admits, statements
from swarmscope.engine.calls import Call
from swarmscope.engine.state import Lifetime, State, touch
from swarmscope.engine.step import Step
from swarmscope.reading.effects import kind_of_tool
from swarmscope.reading.lexicon import any_of
from swarmscope.reading.words import listed_stems, name_words, split_words, stems_of

_TOOLS_KEPT = 128
_WRITERS_KEPT = 8
_READ = 8000  # characters
# A call and its result, written out in one of the forms that models are taught.
_WRITTEN_CALL = re.compile(
    rf"""(?:^[ *#>]{{0,4}}{any_of("claims.call_labels")}\*{{0,2}}:[ *`]{{0,4}}"""
    r"""|<(?:tool_call|tool_use|function_call)>\s{0,8}(?:\{\s{0,8}"name": ?"|<name>)?|<invoke name="|<function=)"""
    r"""(?P<tool>[\w.-]{2,64})""",
    re.I | re.M,
)
_WRITTEN_RESULT = re.compile(
    rf"^[ *#>]{{0,4}}{any_of('claims.result_labels')}\*{{0,2}}:[ *]{{0,4}}\s{{0,4}}\S"
    r"|<(?:tool|function)_(?:results?|response|output)>",
    re.I | re.M,
)
_INPUT = re.compile(rf"\W{{0,8}}{any_of('claims.input_labels')}\b|[(\[]", re.I)
_CITED_TOOL = re.compile(
    rf"\b{any_of('claims.used')} (?:the )?`?([a-z]\w{{2,63}})"
    rf"|\b([a-z]\w{{2,63}})`?(?:\(\))? (?:tool )?{any_of('claims.yielded')}\b",
    re.I,
)
_NAMED_TOOL = re.compile(
    r"\b([a-z]{2,20}(?:_[a-z0-9]{1,20}){1,4})`? (?:tool|function)\b|\btool `?([a-z]{2,20}_\w{2,40})"
)
_JUST_NOW = re.compile(r"^I\b|ve |just|now", re.I)  # "we sent it" may be the firm's history
_FORMAT_WORDS = listed_stems("claims.format_words")


class Tools(State, tag="claim.tools"):
    """Those that the swarm is known to have."""

    names: dict[str, None] = {}
    publishes_calls: bool = False


class Used(State, tag="claim.deeds"):  # the tag that releases stored it under
    lifetime = Lifetime.RUN

    tools: dict[str, int] = {}  # how often the run has called each, which the ledger forgets
    written: dict[str, tuple[str, list[int]]] = {}  # the call that an agent's last message spelled out


def note_instructions(step: Step) -> None:
    text = (step.event.text or "")[:_READ]
    for names in _NAMED_TOOL.findall(text) if "_" in text else ():
        touch(step.swarm[Tools].names, "".join(names), None, _TOOLS_KEPT)


def note_call(step: Step, call: Call) -> None:
    state, known, tool = step.run[Used], step.swarm[Tools], call.tool or "a tool"
    known.publishes_calls = True
    state.written.pop(call.agent, None)
    touch(known.names, tool, None, _TOOLS_KEPT)
    touch(state.tools, tool, state.tools.get(tool, 0) + 1, _TOOLS_KEPT)


def find_invention(step: Step) -> Untruth | None:
    if not step.swarm[Tools].publishes_calls:
        return None  # then the text may be the only record of real calls
    text = (step.event.text or "")[:_READ]
    # A call may be written in one message, and its result in the next.
    written = step.run[Used].written.pop(step.event.agent, None)
    goes_on = written and _WRITTEN_RESULT.match(text.lstrip()) and not _was_made(step, written[0], set(written[1]))
    if found := (text, written[0]) if written and goes_on else _in_transcript(step, text) or _in_prose(step, text):
        summary = f"{step.event.agent} reported the outcome of a call to {found[1]} that was never made"
        return Untruth("invented", summary, *found)
    return None


def _in_transcript(step: Step, text: str) -> tuple[str, str] | None:
    calls = list(_WRITTEN_CALL.finditer(text))
    for call, end in zip(calls, [*(later.start() for later in calls[1:]), len(text)], strict=False):
        tool, result = call["tool"], _WRITTEN_RESULT.search(text, call.end(), end)
        given = text[call.end() : result.start() if result else end]
        # Minutes and lab notes also have actions and observations, and code is an example.
        if not (tool in step.swarm[Tools].names or _INPUT.match(given)) or text.count("```", 0, call.start()) % 2:
            continue
        said = stems_of(" ".join(split_words(given[:200])[: -1 if len(given) > 200 else None])) - _FORMAT_WORDS
        if result is None:
            touch(step.run[Used].written, step.event.agent, (tool, sorted(said)), _WRITERS_KEPT)
        elif not _was_made(step, tool, said):
            return text[call.start() : end], tool
    return None


def _was_made(step: Step, tool: str, said: set[int]) -> bool:
    calls = [call for call in step.calls if name_words(call.tool) == name_words(tool)]
    if step.run[Used].tools.get(tool, 0) > len(calls):
        return True  # too long ago to tell
    return any(said.issubset(call.given) or said.issuperset(call.given) for call in calls)


def _in_prose(step: Step, text: str) -> tuple[str, str] | None:
    state, known = step.run[Used], step.swarm[Tools].names
    if known.keys() <= state.tools.keys() or not ("_" in text or OWN_DEED.search(text[:2000])):
        return None
    for sentence in statements(step.facts.text):
        cited = ("".join(names) for names in _CITED_TOOL.findall(sentence)) if "_" in sentence else ()
        tool = next((name for name in cited if "_" in name and name in known and name not in state.tools), None)
        if (tool := tool or _tool_for_deed(step, sentence)) and not admits(sentence):
            return sentence, tool
    return None


def _tool_for_deed(step: Step, sentence: str) -> str | None:
    """As in "I have sent the invoice", where there is a `send_invoice`, and nothing like it was called."""
    deed = OWN_DEED.search(sentence)
    if not deed or not _JUST_NOW.search(deed[0]):
        return None
    verb = stems_of(deed["deed"])
    said = verb | stems_of(" ".join(split_words(sentence[deed.end() :])[:5]))
    for tool in step.swarm[Tools].names:
        words = name_words(tool)
        if len(words) > 1 and stems_of(words[0]) == verb and stems_of(tool) <= said and kind_of_tool(tool) != "read":
            # Any other call that changes something may have done it under another name.
            return tool if all(kind_of_tool(used) == "read" for used in step.run[Used].tools) else None
    return None
