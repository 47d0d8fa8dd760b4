"""Each line of a growing file is published once."""

import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.commands import write_events
from support.stories import STORIES

from swarmscope import Settings
from swarmscope.ingest.files import following, read_file
from swarmscope.ingest.files.bookmarks import Bookmarks

SETTINGS = Settings()


class Watcher:
    def __init__(self, folder, path):
        self.state, self.path, self.bookmarks = folder / "state.sqlite", path, None
        self.restart()

    def restart(self):
        if self.bookmarks:
            self.bookmarks.close()
        self.bookmarks = Bookmarks(self.state)
        self.following = following.Following([self.path], SETTINGS, self.bookmarks)

    def items(self):
        items = list(self.following.news())
        self.bookmarks.commit()
        return items

    def texts(self):
        return [item.text for item in self.items()]


def line(text):
    return json.dumps({"agent": "a", "text": text}, ensure_ascii=False).encode() + b"\n"


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


@pytest.fixture
def log(tmp_path):
    (tmp_path / "logs").mkdir()
    append(path := tmp_path / "logs" / "app.jsonl", line("one"))
    return path


@pytest.fixture(params=["file", "folder"])
def watcher(request, tmp_path, log):
    watcher = Watcher(tmp_path, log if request.param == "file" else log.parent)
    assert watcher.texts() == ["one"]
    return watcher


def test_a_half_written_line_waits_for_its_end(watcher, log):
    append(log, line("Zoë")[:-4])
    assert watcher.texts() == []
    append(log, line("Zoë")[-4:-1])
    assert watcher.texts() == ["Zoë"]
    append(log, b"\n" + line("two"))
    assert watcher.texts() == ["two"]


@pytest.mark.parametrize("is_down", [False, True])
@pytest.mark.parametrize("rotate", [shutil.move, shutil.copy])
def test_rotation_loses_nothing_and_repeats_nothing(watcher, log, rotate, is_down):
    append(log, line("two"))
    rotate(log, log.with_name("app.jsonl.1"))
    log.write_bytes(line("three") + line("four") + line("five"))
    if is_down:
        watcher.restart()
    assert watcher.texts() == ["two", "three", "four", "five"]
    watcher.restart()
    assert watcher.texts() == []


def test_a_file_that_is_written_anew_gets_new_ids(watcher, log):
    append(log, line("two"))
    [first] = watcher.items()
    log.write_bytes(b"")
    assert watcher.texts() == []
    append(log, line("one"))
    assert watcher.texts() == ["one"]
    append(log, line("two"))
    assert [item.id != first.id for item in watcher.items()] == [True]


def test_what_was_taken_but_not_sent_comes_again_under_its_id(watcher, log):
    append(log, line("two"))
    [unsent] = watcher.following.news()
    watcher.restart()
    assert watcher.items() == [unsent]


def test_two_logs_that_begin_alike_are_both_read(tmp_path, log):
    watcher = Watcher(tmp_path, log.parent)
    [first] = watcher.items()
    shutil.copy(log, log.with_name("other.jsonl"))
    [second] = watcher.items()
    assert first.id != second.id


def test_a_bad_line_is_rejected_and_a_file_that_is_no_log_is_left_out(tmp_path, log, caplog):
    append(log, b"{oops\n")
    write_events(log.with_name("history.jsonl"), [{"display": "hello"}] * 3)
    log.with_name("table.csv").write_text("agent,text\n" + "a,b\n" * 5)
    event, rejected = Watcher(tmp_path, log.parent).items()
    assert (event.text, rejected.source["line"]) == ("one", 2)
    assert caplog.text.count("left out") == 2


def test_what_is_there_may_be_skipped(tmp_path, log):
    watcher = Watcher(tmp_path, log)
    watcher.following.skip_what_is_there()
    append(log, line("two"))
    assert watcher.texts() == ["two"]


@settings(max_examples=40)
@given(
    st.sampled_from(["claude-code", "codex", "pi"]),
    st.lists(st.tuples(st.integers(1, 400), st.booleans(), st.booleans())),
)
def test_any_pauses_and_restarts_give_the_events_of_the_whole_file(tmp_path_factory, dialect, steps):
    folder = tmp_path_factory.mktemp("watch")
    rest = "".join(json.dumps(record) + "\n" for record in STORIES[dialect]).encode()
    (path := folder / "log.jsonl").touch()
    watcher, items = Watcher(folder, path), []
    for size, is_quiet, restarts in [*steps, (len(rest), True, False)]:
        append(path, rest[:size])
        rest = rest[size:]
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(following, "_SETTLE_SECONDS", 0 if is_quiet else 3600)
            items += watcher.items()
        if restarts:
            watcher.restart()
    # Tokens that are counted after a step has been published go to the next one.
    without_usage = [
        [item.model_copy(update={"usage": None}) for item in side] for side in (items, read_file(path, SETTINGS))
    ]
    assert without_usage[0] == without_usage[1]
