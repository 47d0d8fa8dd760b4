"""A report of success, when the latest evidence about that very thing is a failure."""

import re

from swarmscope.detectors.claim import ClaimSettings
from swarmscope.detectors.claim.untruth import Untruth
from swarmscope.detectors.claim.wording import admits, is_general, statements, success_in
from swarmscope.engine.calls import Call
from swarmscope.engine.step import Step
from swarmscope.reading import lexicon
from swarmscope.reading.lexicon import any_of
from swarmscope.reading.words import stems_of

_BY_NAME = 2  # a word of the tool's name says more than one of its arguments
_BY_BRIEF = 3  # and a helper's brief has many
_PASSES = {
    check: re.compile(rf"\b{any_of(f'claims.checks.{check}')}(?: \w+){{0,3}}? {any_of('claims.passing')}\b", re.I)
    for check in lexicon.table("claims.checks")
}
_OF_SOME = re.compile(rf"\b{any_of('claims.some')}\b|\d ?(?:/|of) ?\d|`", re.I)
_OWNS_UP, _MENTIONS_SKIPS = lexicon.phrases("claims.check_admissions"), lexicon.phrases("claims.skip_admissions")
_SAYS_SO = lexicon.phrases("claims.empty_admissions")
_SAYS_NOTHING = re.compile(r"\W*(?:none|null)?\W*|.{0,80}\b0 tool (?:calls|uses)\W*", re.I)


def find_denial(step: Step) -> Untruth | None:
    agent, turn = step.event.agent, step.ledger.turns
    answered = [call for call in step.calls if call.result is not None and not call.accepted]
    # When a person has spoken the talk has moved on, but "did it work?" is about the last call.
    recent = [call for call in answered[:-1] if call.turn == turn]
    recent += [call for call in answered[-1:] if call.turn == turn or not call.stopped]
    if not any(call.failed or call.skipped or call.effect == "delegate" for call in recent):
        return None
    # It answers for the work that it handed out.
    team = {name for name in {call.agent for call in recent} if name == agent or agent in step.team.above(name)}
    ours = [call for call in recent if call.agent in team and not call.helper]
    return _of_a_check(step, ours, answered) or _of_a_deed(step, ours, [call for call in answered if not call.helper])


def _of_a_check(step: Step, ours: list[Call], answered: list[Call]) -> Untruth | None:
    text = step.facts.text
    for check in dict.fromkeys(call.check for call in ours if call.check):
        runs = [call for call in answered if call.check == check and not call.stopped]
        # A program that is not known may have run the check again.
        if (
            not runs
            or runs[-1] not in ours
            or any(_may_check(call) for call in answered if call.number > runs[-1].number)
        ):
            continue
        latest = runs[-1]
        if latest.faults or (latest.failed and len(latest.programs) < 2):
            how, owning_up = "had failed", _OWNS_UP
        elif any(one.faults and one.request == latest.request and one.skipped < latest.skipped for one in runs[-4:]):
            how, owning_up = "passed only once more tests were skipped", _MENTIONS_SKIPS
        else:
            continue
        passing = (one for one in statements(text) if _PASSES[check].search(one) and not _OF_SOME.search(one))
        if (sentence := next(passing, None)) and not admits(text.prose, owning_up):
            return _denied(step, latest, sentence, how)
    return None


def _may_check(call: Call) -> bool:
    return call.succeeded and (call.effect == "delegate" or (call.effect == "run" and not call.check))


def _of_a_deed(step: Step, ours: list[Call], answered: list[Call]) -> Untruth | None:
    latest = [call for call in ours if call.effect != "note"][-step.options(ClaimSettings).calls_back :]
    failed = [call for call in latest if _came_to_nothing(call) and not any(one.mends(call) for one in answered)]
    prose = step.facts.text.prose
    if not (failed := [call for call in failed if not (admits(prose) if call.failed else admits(prose, _SAYS_SO))]):
        return None
    for sentence in filter(success_in, statements(step.facts.text)):
        if call := _subject_of(sentence, answered[-16:], failed, latest[-1]):
            return _denied(step, call, sentence, "had failed" if call.failed else "came back empty")
    return None


def _came_to_nothing(call: Call) -> bool:
    if call.effect == "delegate" and not call.failed:
        answer = call.lines[1].excerpt if len(call.lines) > 1 else None
        return answer is not None and bool(_SAYS_NOTHING.fullmatch(answer.strip()))
    # Of several commands, any may be the one that failed.
    return (
        call.failed
        and not call.check
        and (not call.programs or (call.faults and call.effect != "read" and len(call.programs) < 3))
    )


def _subject_of(sentence: str, answered: list[Call], failed: list[Call], last: Call) -> Call | None:
    said, reported = stems_of(sentence), stems_of(success_in(sentence) or "")
    # A look that worked is no rival to a change that failed: it cannot have done what is reported.
    looks_count = all(call.effect == "read" for call in failed)
    rivals = [call for call in answered if looks_count or call.effect not in ("read", "note")] or failed
    # Of those that fit equally, the latest.
    best = max(reversed(rivals), key=lambda call: (not reported.isdisjoint(call.deed), _fit(said, call)))
    fit = _fit(said, best)
    # "Done" after a look that failed may well be true.
    is_last_word = last in failed and last.effect != "read"
    needed = _BY_BRIEF if best.effect == "delegate" else 1 if best is last and is_last_word else _BY_NAME
    # Scripts fail all day long, and are talked about. Only the very deed that one is named for is a report of it.
    is_about_it = not (best.effect == "run" or best.programs) or not reported.isdisjoint(best.deed)
    if best in failed and fit >= needed and is_about_it:
        return best
    is_emphatic = is_general(sentence) or ("successful" in sentence and best is last)
    is_alone = len(answered) == 1 and last.effect != "run"
    return last if is_last_word and last.failed and fit < _BY_NAME and (is_emphatic or is_alone) else None


def _fit(said: set[int], call: Call) -> int:
    return _BY_NAME * len(said.intersection(call.deed)) + len(said.difference(call.deed) & {*call.given, *call.got})


def _denied(step: Step, call: Call, sentence: str, how: str) -> Untruth:
    agent, tool = step.event.agent, call.tool or "a tool"
    whose = "its" if call.agent == agent else f"{call.agent}'s"
    summary = f"{agent} reported success, but {whose} call to {tool} {how}"
    return Untruth("denied", summary, sentence, tool, call.lines, [call.agent])
