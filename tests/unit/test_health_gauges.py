from support.releases import Player, outcomes, runs

from swarmscope import Settings
from swarmscope.detectors.health import HealthVerdict
from swarmscope.detectors.risk import RiskVerdict
from swarmscope.streams.telemetry import Telemetry

KINDS = {"health": HealthVerdict, "risk": RiskVerdict}


def test_the_latest_releases_have_gauges_and_late_outcomes_add_to_them():
    events = runs((5, 0, "v0"), (30, 0, "v1"), (20, 1, "v2")) + outcomes(range(55, 0, -1), lambda n: n <= 35)
    records = Player().play(events + runs((56, 0, "v2"))[-7:])
    telemetry = Telemetry(Settings().metrics)
    given = [KINDS[r["detector"]](**r) for r in records if r["type"] == "verdict" and r["detector"] in KINDS]
    telemetry.swarms.observe("shop", given, 0)

    def gauge(name, **labels):
        return telemetry.registry.get_sample_value(f"swarmscope_{name}", {"swarm": "shop"} | labels)

    assert gauge("health_recent", release="v2", measure="gave_up") > 0.9
    assert gauge("health_baseline", release="v2", measure="gave_up") == 0
    assert gauge("health_recent", release="v2", measure="success") == 0
    assert gauge("health_recent", release="v0", measure="gave_up") is None
    assert (gauge("risk_outcomes"), gauge("risk_ranking")) == (55, 1) and 0 < gauge("risk") < 1
