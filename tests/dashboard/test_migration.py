"""Earlier releases' databases. `test_format_*.py` check that they read as they did, and this that work goes on."""

import sqlite3
from contextlib import closing

import pytest
from support import format_1, format_2
from support.site import Site

from swarmscope.dashboard.store import FORMAT, Store, formats
from swarmscope.schemas.errors import SwarmscopeError


@pytest.fixture
def path(tmp_path):
    return format_1.write_database(tmp_path / "db")


@pytest.fixture(params=[format_1, format_2], ids=["143113b", "58588c3"])
def either(request, tmp_path):
    return request.param.write_database(tmp_path / "db")


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        return list(database.iterdump())


def test_it_gets_the_tables_of_a_new_database(either):
    def shape(store):
        columns = "SELECT s.type, s.name, c.name AS c FROM sqlite_schema AS s LEFT JOIN pragma_table_info(s.name) AS c"
        return store.value("PRAGMA user_version"), store.rows(f"{columns} ORDER BY s.name, cid")

    assert shape(Store(either)) == shape(Store(None)) and shape(Store(either))[0] == FORMAT


def test_old_incidents_get_a_cause_and_keep_their_counts(either):
    site = Site([], database=either)
    causes, incidents = site.api("causes")["causes"], site.api("incidents")["incidents"]
    assert all(one["cause"] for one in incidents) and sum(one["incidents"] for one in causes) == len(incidents)
    assert "worker: open_file" in {one["cause"] for one in causes}
    assert site.api("swarm", name="shop")["open_incidents"] == sum(one["state"] == "firing" for one in incidents)
    for one in causes:
        assert site.page("/cause", **{name: one[name] for name in ("swarm", "detector", "cause")})
        assert site.page("/except", incident=one["example"]["incident"]) and site.page(
            f"/incidents/{one['example']['incident']}"
        )


def test_only_its_owner_can_read_a_database(either, tmp_path):
    either.chmod(0o644)
    stores = Store(either), Store(tmp_path / "new")
    assert stores and {file.stat().st_mode & 0o777 for file in tmp_path.iterdir()} == {0o600}


def test_every_page_opens_and_old_incidents_can_be_searched_and_decided(path):
    site = Site([], database=path)
    incidents = site.api("incidents")["incidents"]
    pages = ["/", "/reviews", "/swarm?name=shop", "/swarm?name=shop&minutes=60", "/run?swarm=shop&run=done"]
    pages += [f"/incidents/{one['incident']}" for one in incidents]
    pages += [f"/detector?swarm=shop&name={name}" for name in site.api("swarm", name="shop")["detectors"]]
    assert {site.get(page).status_code for page in pages} == {200}
    assert [one["run"] for one in site.api("incidents", agent="analyst", q="off course")["incidents"]] == ["astray"]
    assert site.decide({"action": "approve", "review": site.api("reviews")["pending"][0]["id"]}).status_code == 202


def test_what_kafka_delivers_again_counts_once(path):
    site = Site([], database=path)
    before = site.api("swarm", name="shop"), site.api("incidents"), site.api("reviews")
    site.add(record for record in format_1.RECORDS if record["type"] != "metrics")
    assert (site.api("swarm", name="shop"), site.api("incidents"), site.api("reviews")) == before


def test_a_note_that_was_stored_raw_is_redacted_in_the_file(path):
    with closing(sqlite3.connect(path)) as old, old:
        old.execute("UPDATE decisions SET body = json_set(body, '$.note', 'ask jo.doe@example.com') WHERE id = 'd134'")
    store = Store(path)
    assert store.value("SELECT note FROM notes WHERE decision = 'd134'").startswith("ask ")
    store.db.close()
    assert b"jo.doe" not in path.read_bytes()


def test_a_migration_that_fails_changes_nothing(either, monkeypatch):
    path = either

    def run_out_of_space(*_):
        raise sqlite3.OperationalError("database or disk is full")

    before = dump(path)
    monkeypatch.setattr(formats.alerts, "fold", run_out_of_space)
    with pytest.raises(SwarmscopeError, match="disk is full"):
        Store(path)
    assert dump(path) == before
