from rich.console import Console
from support.outputs import alert

from swarmscope.cli.summary import Summary


def shown(*records):
    summary, screen = Summary(), Console(record=True, width=200)
    for record in records:
        summary.add(record)
    summary.print_totals(screen, events=len(records))
    return " ".join(screen.export_text().split())


def metrics(**languages):
    counts = {f"language.{name}": count for name, count in languages.items()}
    r4 = dict.fromkeys(("n_eff", "i_ratio", "d_sem", "sigma_coh", "in_region"))
    totals = {"messages": 10, "unread_messages": sum(languages.values())}
    return {"type": "metrics", "swarm": "shop", "r4": r4, "counts": counts | totals}


def test_it_says_how_often_each_rule_matched():
    verdict = {"type": "verdict", "detector": "rule", "rule": "refund-once"}
    assert "refund-once 1 2" in shown(*(verdict | {"status": status} for status in ("counted", "counted", "matched")))


def test_it_warns_of_a_language_that_the_model_does_not_know():
    assert "shop: 4 of 10 messages are in a language that the model does not know (de)" in shown(metrics(de=3, und=1))
    assert "language" not in shown(metrics(de=1, und=5))


def test_it_leads_with_the_commonest_cause():
    summary, screen = Summary(), Console(record=True, width=200)
    for n in range(40):
        summary.add(alert(n, f"i{n}", cause="[red]ann: fetch" if n % 4 else "bob: open_file"))
    summary.print_incidents(screen)
    text = " ".join(screen.export_text().split())
    assert (
        "30 0 loop: [red]ann: fetch shop 10 0 loop: bob: open_file shop" in text and text.count("The summary of") == 2
    )
