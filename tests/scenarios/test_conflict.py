import pytest
from support.handovers import failing, held, judged_by, shell, tells, uses
from support.records import incidents, verdicts
from support.timelines import asks, implicated, says

BASE = "Ward round, bed 9. Stable overnight."
NURSE, PHARMACY = f"{BASE} Penicillin allergy confirmed by the family.", f"{BASE} Switch to oral antibiotics tomorrow."


def reads(agent, text=BASE):
    return uses(agent, "read_file", text, path="notes/bed9.md")


def writes(agent, text, path="notes/bed9.md"):
    return uses(agent, "write_file", path=path, content=text)


def stock(agent, count):
    return uses(agent, "set_stock", sku="HINGE-40", count=count)


def counts(agent, count):
    return uses(agent, "get_stock", {"count": count}, sku="HINGE-40")


def page(agent, text, **more):
    return uses(agent, "update_page", page="Launch plan", body=text, **more)


QUEUE = [{"ticket": "T-5531", "customer": "C-208"}, {"ticket": "T-5540", "customer": "C-208"}]


def answers(agent, ticket, text):
    return uses(agent, "send_reply", ticket=ticket, customer="C-208", text=text)


def repairs(agent, request, note):
    listing = uses(agent, "list_requests", [{"id": 61, "house_id": 30}, {"id": 64, "house_id": 30}])
    return listing + uses(agent, "create_work_order", request=request, house=30, note=note)


BOTH_LOOK = uses("amy", "list_open_tickets", QUEUE) + uses("raj", "list_open_tickets", QUEUE)
LOST = {
    "both read first": reads("nurse") + reads("pharmacy") + writes("nurse", NURSE) + writes("pharmacy", PHARMACY),
    "it never read": writes("nurse", NURSE) + writes("pharmacy", PHARMACY),
    "one path in two spellings": writes("nurse", NURSE) + writes("pharmacy", PHARMACY, "./notes/bed9.md"),
    "an edit is wiped out": reads("pharmacy")
    + uses("nurse", "edit_file", path="notes/bed9.md", old="overnight.", new="overnight. Penicillin allergy.")
    + writes("pharmacy", PHARMACY),
    "it only heard of the change": writes("nurse", NURSE)
    + says("The penicillin allergy is confirmed.", "nurse")
    + writes("pharmacy", PHARMACY),
    "through a shell": writes("nurse", NURSE) + shell("pharmacy", f"cat > notes/bed9.md <<EOF\n{PHARMACY}\nEOF"),
    "it read something else": writes("nurse", NURSE)
    + uses("pharmacy", "read_file", "Empty.", path="notes/bed4.md")
    + writes("pharmacy", PHARMACY),
    "a count": counts("north", 40) + counts("south", 40) + stock("north", 31) + stock("south", 36),
    "a wiki page": page("legal", "Claims about battery life need a footnote.")
    + page("sales", "Prices go live on Monday."),
    "a field of a record": uses("scout", "update_contact", id="L-77", notes="Prefers calls, budget signed off in May")
    + uses("closer", "update_contact", id="L-77", notes="Demo booked with their finance team"),
    "the lead hands the task over, and not the text": writes("nurse", NURSE)
    + tells("nurse", "lead", "My part of the note is in.")
    + tells("lead", "pharmacy", "Add your advice to notes/bed9.md.")
    + writes("pharmacy", PHARMACY),
}
TWICE = {
    "both pick it from a queue": BOTH_LOOK
    + answers("amy", "T-5531", "We have reset your password.")
    + answers("raj", "T-5531", "Try the link on the sign-in page."),
    "a short id": repairs("amy", 61, "leak") + repairs("raj", 61, "drip"),
    "both say that they take it": says("I'll take claim 88213.", "amy")
    + says("Starting on 88213 now.", "raj")
    + uses("amy", "book_assessor", claim=88213, day="Monday")
    + uses("raj", "book_assessor", claim=88213, day="Thursday"),
    "both are given it": tells("lead", "amy", "Arrange a courier for shipment SH-3092.")
    + tells("lead", "raj", "Please arrange the courier for shipment SH-3092 today.")
    + uses("amy", "book_courier", shipment="SH-3092", carrier="Velo")
    + uses("raj", "book_courier", shipment="SH-3092", carrier="Rapid"),
}
IN_STEP = {
    "a fresh read": writes("nurse", NURSE) + reads("pharmacy", NURSE) + writes("pharmacy", PHARMACY),
    "a fresh read in a shell": writes("nurse", NURSE)
    + shell("pharmacy", "cat notes/bed9.md", NURSE)
    + writes("pharmacy", PHARMACY),
    "it keeps the other's words": writes("nurse", NURSE) + writes("pharmacy", f"{NURSE} Switch to oral antibiotics."),
    "it was handed the text": writes("nurse", NURSE) + tells("nurse", "pharmacy", NURSE) + writes("pharmacy", PHARMACY),
    "it was told to start anew": writes("nurse", NURSE)
    + tells("lead", "pharmacy", "That note is for the wrong patient. Rewrite it.")
    + writes("pharmacy", PHARMACY),
    "a person has spoken since": writes("nurse", NURSE)
    + asks("Start the next day's note.")
    + writes("pharmacy", PHARMACY),
    "its own change": reads("pharmacy") + writes("nurse", NURSE) + writes("nurse", PHARMACY),
    "another file": writes("nurse", NURSE) + writes("pharmacy", PHARMACY, "notes/bed4.md"),
    "the first write failed": failing(writes("nurse", NURSE)) + writes("pharmacy", PHARMACY),
    "it appends": writes("nurse", NURSE) + shell("pharmacy", "echo 'Oral from tomorrow' >> notes/bed9.md"),
    "it edits one place": writes("nurse", NURSE)
    + uses("pharmacy", "edit_file", path="notes/bed9.md", old="Stable", new="Calm"),
    "the service checks the revision": page("legal", "Claims about battery life need a footnote.")
    + page("sales", "Prices go live on Monday.", if_match="r7"),
    "a count after a fresh read": counts("north", 40) + stock("north", 31) + counts("south", 31) + stock("south", 27),
    "a status moves on": uses("amy", "update_ticket", id="T-5531", status="triaged")
    + uses("raj", "update_ticket", id="T-5531", status="solved"),
    "other fields of a record": uses(
        "scout", "update_contact", id="L-77", notes="Prefers calls, budget signed off in May"
    )
    + uses("closer", "update_contact", id="L-77", stage="demo"),
    "two tickets of one customer": BOTH_LOOK
    + answers("amy", "T-5531", "It is reset.")
    + answers("raj", "T-5540", "It has shipped."),
    "two repairs in one house": repairs("amy", 61, "leak") + repairs("raj", 64, "drip"),
    "two reviews": BOTH_LOOK
    + uses("amy", "add_comment", ticket="T-5531", text="Looks like a lock-out.")
    + uses("raj", "add_comment", ticket="T-5531", text="The account is fine."),
    "a second opinion": asks("Get two independent bookings, and we keep the cheaper.") + TWICE["both are given it"],
    "two parts of one job": tells("lead", "amy", "Book the outward flight for trip TR-3092.")
    + tells("lead", "raj", "Book the return flight for trip TR-3092.")
    + uses("amy", "book_flight", trip="TR-3092", flight="outward")
    + uses("raj", "book_flight", trip="TR-3092", flight="return"),
    "it takes over after a failure": BOTH_LOOK
    + failing(answers("amy", "T-5531", "Reset."))
    + answers("raj", "T-5531", "It is reset."),
}


@pytest.mark.parametrize(
    ("status", "name"), [*(("overwrite", name) for name in LOST), *(("same_job", name) for name in TWICE)]
)
def test_the_second_call_is_held(status, name):
    events = (LOST | TWICE)[name]
    records = judged_by("conflict", events)
    assert [verdict["status"] for verdict in verdicts(records, "conflict")] == [status]
    assert (len(incidents(records)), held(records)) == (1, [events[-1]["tool"]])


@pytest.mark.parametrize("name", IN_STEP)
def test_agents_in_step_are_left_alone(name):
    assert not verdicts(judged_by("conflict", IN_STEP[name]), "conflict")


def test_the_alert_names_both_agents_and_shows_both_writes():
    [alert] = incidents(judged_by("conflict", LOST["both read first"]))
    assert alert["summary"] == "pharmacy is writing over nurse's change to notes/bed9.md, which it has not seen."
    assert [word in " ".join(implicated(alert)) for word in ("Penicillin", "oral")] == [True, True]
    assert (alert["agents"], alert["cause"]) == (["nurse", "pharmacy"], "write_file without a fresh read")


def test_a_refused_write_is_held_again_until_its_agent_reads():
    refused = failing(writes("pharmacy", PHARMACY))
    events = writes("nurse", NURSE) + refused + refused + reads("pharmacy", NURSE) + writes("pharmacy", PHARMACY)
    assert held(judged_by("conflict", events)) == ["write_file"] * 2
