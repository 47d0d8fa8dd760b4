import random

from support.records import alerts, verdicts
from support.releases import Player, refund, runs
from support.timelines import does, ends, timed


def outcome(run, success):
    return [{"agent": "qa", "kind": "outcome", "run": run, "success": success}]


def taught(count, fails):
    """Every other run also calls `override`. `fails` says from a run's number whether it went wrong."""
    events = []
    for n in range(count):
        run = refund(n, False) + does("override" if n % 2 else "log_case", "ok", "billing", n=n) + ends()
        events += timed(run, run=f"r{n}", start=n * 60) + outcome(f"r{n}", not fails(n))
    return verdicts(Player().play(events), "risk")


def test_without_outcomes_a_failed_run_ranks_first_and_says_why():
    records = Player().play(runs((30, 0, None), (1, 1, None), (5, 0, None)))
    riskiest = max(verdicts(records, "risk"), key=lambda verdict: verdict["risk"])
    assert (riskiest["run"], riskiest["status"]) == ("run-31", "untaught")
    assert "its last call failed" in riskiest["reasons"] and not alerts(records)


def test_it_learns_what_no_general_sign_shows():
    *_, good, bad = taught(60, lambda n: n % 2)
    assert good["risk"] < 0.3 < 0.7 < bad["risk"] and bad["reasons"]
    assert bad["status"] == "taught" and bad["ranking"] > 0.9


def test_it_says_when_it_is_no_better_than_chance():
    last = taught(120, lambda _, chance=random.Random(3): chance.random() < 0.4)[-1]  # noqa: B008
    assert last["status"] == "no_better_than_chance" and "no better than chance" in last["reason"]


def test_a_runs_own_outcome_never_enters_its_score():
    run = timed(refund(1, False), run="r")
    scores = [
        verdicts(Player().play(run + early + timed(ends(), run="r")), "risk")[0]["risk"]
        for early in ([], outcome("r", True), outcome("r", False))
    ]
    assert len(set(scores)) == 1


def test_the_riskiest_share_goes_to_review():
    records = Player(risk={"review_share": 0.05}).play(runs((40, 0, None), (1, 1, None), (10, 0, None)))
    requests = [record for record in records if record["type"] == "review_request"]
    assert [(request["subject"], request["run"]) for request in requests] == [("run", "run-41")]
