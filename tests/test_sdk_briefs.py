from swarmscope.sdk import Swarm


def test_a_briefs_password_stays_in_the_agents_process_when_it_is_let_slip(tmp_path):
    with Swarm("s", file=tmp_path / "events.jsonl") as swarm:
        swarm.emit("instructions", "a", text="Help with orders. DB_PASS=swordfish", protected=True)
        swarm.ask("a", "search", {"query": "swordfish"})
        swarm.emit("message", "a", text="Try swordfish.")
    written = (tmp_path / "events.jsonl").read_text()
    assert "Try [password:" in written and "swordfish" not in written
