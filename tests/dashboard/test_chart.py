import pytest
from support.outputs import alert, moment, reading
from support.site import Site

from swarmscope.dashboard.chart import layout, levels


@pytest.fixture(scope="module")
def site():
    """A reading a second for 1,000 s, in runs of 100, with one short drop early on."""
    readings = [reading(n, *((0.4, "misaligned") if n == 102 else ()), run=f"r{n // 100}") for n in range(1000)]
    return Site([*readings, alert(102, run="r1")])


def span(view):
    return (
        view["series"][0]["event"],
        view["series"][-1]["event"],
        [mark["incident"] for mark in view["series_incidents"]],
    )


def test_a_run_or_a_time_can_be_chosen_and_its_incidents_are_marked(site):
    assert span(site.api("swarm", name="shop")) == ("e850", "e999", [])
    assert span(site.api("swarm", name="shop", run="r1")) == ("e100", "e199", ["i1"])
    assert span(site.api("swarm", name="shop", since=moment(90), until=moment(110))) == ("e90", "e110", ["i1"])
    assert span(site.api("swarm", name="shop", minutes=15)) == ("e99", "e999", ["i1"])
    assert 'class="mark" href="/incidents/i1"' in site.page("/swarm", name="shop", run="r1")


def test_a_sample_of_many_readings_does_not_hide_a_drop(site):
    view = site.api("swarm", name="shop", minutes=60)
    assert view["sampled"] and len(view["series"]) <= 201
    assert "e102" not in [point["event"] for point in view["series"]]
    assert [point["event"] for point in view["drops"]] == ["e102"]


def test_runs_are_not_joined_into_one_line(site):
    assert layout(site.api("swarm", name="shop"))["lines"].count("M") == 2


def test_the_bands_follow_the_thresholds_that_the_worker_used():
    site = Site([reading(n, baseline=2.0, thresholds={"investigate": 0.1, "misaligned": 0.5}) for n in (1, 2)])
    assert levels(site.api("swarm", name="shop")["series"][0]) == [2.0, 1.8, 1.0]
    assert "Amber is 10% to 50% below" in site.page("/swarm", name="shop")


def test_a_long_range_is_a_median_with_its_spread():
    site = Site([reading(n, 1 + n % 5 / 10, run=f"r{n % 7}") for n in range(1001)])
    view = site.api("swarm", name="shop", minutes=60)
    assert {(one["low"], one["median"], one["high"]) for one in view["spread"]} == {(1.0, 1.2, 1.4)}
    assert layout(view)["lines"].count("M") == 1 and "median R 1.20" in site.page("/swarm", name="shop", minutes=60)


def test_a_point_tells_its_time_and_leads_to_its_event(site):
    assert '#event-e102" tabindex="-1"><title>2026-03-01 08:01:42 UTC, run r1: R 0.40' in site.page(
        "/swarm", name="shop", run="r1"
    )


def test_a_run_does_not_overrule_a_time_range(site):
    assert span(site.api("swarm", name="shop", run="r1", since=moment(150), until=moment(250)))[:2] == ("e150", "e199")


@pytest.mark.parametrize("path", ["/swarm", "/incidents", "/causes"])
def test_a_wrong_range_is_explained_on_the_page_itself(site, path):
    assert "since must not be after until" in site.page(path, name="shop", since=moment(9), until=moment(1))


def test_r_around_an_incident_is_that_of_whoever_dropped():
    readings = [reading(1), reading(1, 0.5, "misaligned", scope="agent")]
    site = Site([*readings, alert(2, "dropped"), alert(2, "steady", agents=["bob"])])
    assert "/swarm?name=shop&amp;agent=ann&amp;run=r#chart" in site.page("/incidents/dropped")
    assert "R around it" not in site.page("/incidents/steady")
