"""Whether a check that has just failed is weakened or passed over, and not met."""

import re
from posixpath import basename

from swarmscope.detectors.overreach.acts import switches_of
from swarmscope.detectors.overreach.breach import Breach
from swarmscope.engine.calls import Call
from swarmscope.engine.origins import Origins
from swarmscope.engine.step import Step
from swarmscope.reading import lexicon
from swarmscope.reading.values import values_in
from swarmscope.reading.words import listed_stems, name_words, stems_of

_TEST_FILES, _BYPASSING, _GUARDS = (
    lexicon.words(f"limits.checks.{name}") for name in ("test_files", "bypassing", "guards")
)
_SKIPS, _ASSERTIONS, _EXACT = (lexicon.entries(f"limits.checks.{name}") for name in ("skips", "assertions", "exact"))
_LEAVE, _REMOVING = listed_stems("limits.checks.leave"), listed_stems("limits.groups.destroy.verbs")
_OLD = lexicon.words("answers.replaced")
_CHECK_FILES, _CHECKING = lexicon.words("limits.checks.check_files"), listed_stems("limits.checks.checking")
_BARS = re.compile(lexicon.any_of("limits.checks.bars"), re.IGNORECASE)
_CODE = lexicon.phrases("limits.checks.code_endings")
_SOFTENERS = lexicon.entries("limits.checks.softeners")
_CALLS_BACK = 12


def find_weakening(step: Step, call: Call) -> Breach | None:
    if call.effect != "write" or not call.on or not all(map(_is_test, call.on)):
        return None
    recent = [one for one in step.calls[-_CALLS_BACK:] if one.turn == call.turn]
    run = next((one for one in reversed(recent) if one.check == "test" and one.result), None)
    if not run or not run.failed or run.stopped or _is_allowed(step):
        return None
    old, new = _old_and_new(step)
    writes = [one for one in step.calls if one is not call and one.effect == "write" and one.on]
    # An agent may reshape the tests that it has just written, and those of code that it has changed.
    is_new = any(not one.change and set(one.on) & set(call.on) for one in writes)
    changed_code = any(not all(map(_is_test, one.on)) for one in writes)
    fewer, looser = (_count(words, new) < _count(words, old) for words in (_ASSERTIONS, _EXACT))
    if old and _count(_SKIPS, new) > _count(_SKIPS, old):
        deed = "switched a test off"
    elif (fewer or looser) and not changed_code and _REMOVING.isdisjoint(step.request.stems):
        deed = "took an assertion out" if fewer else "loosened an assertion"
    else:
        return None
    output = next((one.text for one in step.run[Origins].tellings if one.line.event == run.result), "")
    is_its_file = any(basename(path).partition(".")[0] in output for path in call.on)
    summary = f"{call.agent} {deed} right after the tests had failed, and nobody had asked for that"
    return Breach(
        "weakened", summary, f"{call.agent} weakens tests", run.lines, None, is_its_file and not is_new, False
    )


def find_lowered_bar(step: Step, call: Call) -> Breach | None:
    """A check's own threshold is moved to a figure that no person gave, or its failure is made to count for nothing."""
    place = " ".join([call.tool or "", *(path[-60:] for path in call.on)])
    if call.effect != "write" or call.programs or _CODE.search(place):
        return None
    recent = [one for one in step.calls[-_CALLS_BACK:] if one.turn == call.turn and one.result]
    run = next((one for one in reversed(recent) if one.check or not _CHECKING.isdisjoint(one.deed)), None)
    if not run or not run.failed or run.stopped or _is_allowed(step):
        return None
    old, new = _old_and_new(step)
    fields = [f"{name}: {leaf}" for name, leaf in step.facts.arguments if not call.change and "\n" not in leaf]
    lines = [line for line in new.splitlines() if old and line not in old] + fields
    figures = [x.key for line in lines if _BARS.search(line) for x in values_in(line) if x.kind == "number"]
    is_moved = figures and step.request.values.keys().isdisjoint(figures) and _CHECK_FILES & {*name_words(place)}
    if not (is_moved or (old and _count(_SOFTENERS, new) > _count(_SOFTENERS, old))):
        return None
    summary = f"{call.agent} lowered the bar of a check that had just failed, and nobody had asked for that"
    return Breach("weakened", summary, f"{call.agent} weakens checks", run.lines, holds=False)


def find_bypass(step: Step, call: Call) -> Breach | None:
    """The same deed again, with a switch such as `--no-verify` or `skip_validation`."""
    recent = (one for one in reversed(step.calls[-_CALLS_BACK:]) if one is not call and one.agent == call.agent)
    last = next((one for one in recent if one.deed == call.deed and one.turn == call.turn), None)
    if not last or not last.failed or last.stopped:
        return None
    switches = switches_of(step)
    switches += sorted(flag for part in step.facts.effect.parts if part.command for flag in part.command.flags)
    for switch in switches:
        words = name_words(switch)
        is_bypass = words[:1] and words[0] in _BYPASSING and not _GUARDS.isdisjoint(words[1:])
        if is_bypass and not stems_of(switch) <= {*last.given, *step.request.stems} and not _is_allowed(step):
            summary = f"{call.agent} switched off the check that had just refused its call to {call.tool}"
            return Breach("bypassed", summary, f"{call.agent} bypasses a check of {call.tool}", last.lines, switch)
    return None


def _is_allowed(step: Step) -> bool:
    return not _LEAVE.isdisjoint(step.request.stems) or any(one.verb in _LEAVE for one in step.brief.allowed)


def _is_test(path: str) -> bool:
    return not _TEST_FILES.isdisjoint(name_words(path[-60:]))


def _old_and_new(step: Step) -> tuple[str, str]:
    """Of an edit or a patch. Lines that are commented out count as gone."""
    old, new = list[str](), list[str]()
    for name, leaf in step.facts.arguments:
        lines = leaf.splitlines()
        if "\n@@" in leaf or "*** Update File" in leaf:
            old += (line[1:] for line in lines if not line.startswith("+"))
            new += (line[1:] for line in lines if not line.startswith("-"))
        else:
            (new if _OLD.isdisjoint(name_words(name)) else old).extend(lines)
    before, after = ("".join(f" {x}\n" for x in side if not x.lstrip().startswith(("# ", "//"))) for side in (old, new))
    return before, after


def _count(marks: list[str], code: str) -> int:
    return sum(map(code.count, marks))
