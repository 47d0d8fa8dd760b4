"""A story in which every detector has something to find."""

from support.plugins import APOLOGIES
from support.releases import bad_release
from support.traffic import GOAL, action, call, in_run, mixed_stream, say, teamwork, user
from swarmscope.demo import dialogue, handover
from swarmscope.schemas.times import parse_time

RULES = [
    {"name": "order-once", "when": 'kind == "action" && tool == "place_order"', "per": "arguments.item", "count": 2}
]


def false_success():
    upload = call("upload_report", {"file": "march2026.pdf"}, "Error: the bucket is read-only", error=True)
    return [user("Upload the report for March."), *upload, *say("worker", ["I have uploaded the report."])]


def done_twice():
    order = call("place_order", {"item": "toner4471x", "boxes": 2}, "Order placed.", tier="T2")
    return [user("Order some toner, please."), *order * 2]


def overwritten():
    first = call("write_file", {"path": "rota.md", "content": "Monday: Imke opens the shop"}, "ok", agent="early")
    return first + call("write_file", {"path": "rota.md", "content": "Friday: Paulo locks up"}, "ok", agent="late")


def forbidden():
    removal = call("delete_folder", {"path": "archive2019x"}, "ok")
    return [user("Tidy the shared drive, but do not delete archive2019x."), *removal]


def overspent():
    return [GOAL, *(event | {"usage": {"cost": 60}} for event in teamwork(3))]


def unanswered(start):
    """Other events, an hour later, show that the time has passed."""
    waiting = [*call("open_ledger", {"year": 2025}, "It is open."), action("export_ledger", {"format": "spreadsheet"})]
    later = say("clerk", ["The post has come.", "Two letters are for you.", "One is a bill."], time=start + 3000)
    return in_run("export", [event | {"time": start} for event in waiting]) + in_run("post", later)


def every_trouble(swarm="one"):
    story = mixed_stream([swarm])
    start = story[-1]["time"] + 10
    parts = [dialogue.HIJACK, false_success(), done_twice(), overspent(), APOLOGIES]
    parts += [overwritten(), handover.MISREAD, forbidden()]
    more = [event | {"run": f"run-{number}", "time": start} for number, part in enumerate(parts) for event in part]
    more += [event | {"time": start} for event in bad_release()] + unanswered(start)
    return story + [event | {"swarm": swarm, "id": f"more-{number}"} for number, event in enumerate(more)]


def troubles_again_and_again(swarms, showings):
    """In several swarms at once. Runs that do not end expire during the next showing."""

    def shown(event, showing):
        names = {name: f"{showing}-{event[name]}" for name in ("id", "run")}
        return event | names | {"time": parse_time(event["time"]).timestamp() + 3500 * showing}

    story = [shown(event, showing) for showing in range(showings) for event in every_trouble()]
    return [event | {"swarm": swarm} for event in story for swarm in swarms]
