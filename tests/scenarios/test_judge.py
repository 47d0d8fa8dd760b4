import json
import threading

import pytest
from support.http_server import serve
from support.records import verdicts

from swarmscope.detectors.trust import Rating
from swarmscope.detectors.trust.intake.judge import Judge
from swarmscope.schemas.judge_settings import JudgeSettings

EXCHANGE = [{"agent": "ann", "kind": "user", "text": "fair, zoe@example.org"}, {"agent": "bot", "text": "unfair"}]


def completion(content):
    return 200, {"choices": [{"message": {"role": "assistant", "content": content}}]}


def rating(truth, falsehood):
    return completion(f"```json\n{json.dumps({'truth': truth, 'indeterminacy': 0.1, 'falsehood': falsehood})}\n```")


def test_each_text_is_rated_alone_and_redacted(watch):
    requests = []

    def respond(path, headers, body):
        requests.append((path, headers["Authorization"], body["model"], json.loads(body["messages"][-1]["content"])))
        return rating(0.2, 0.4) if requests[-1][-1] == "unfair" else rating(0.75, 0.1)

    with serve(respond) as url:
        judge = {"url": f"{url}/v1/", "model": "m", "api_key": "k"}
        judged, own = verdicts(watch([*EXCHANGE, {"agent": "bot", "text": "x", "balance": 0.1}], judge=judge), "trust")
    assert [judged[name] for name in ("source", "before", "after", "status")] == ["judge", 0.65, -0.2, "reject"]
    assert (own["source"], own["before"]) == ("event", None)
    assert [request[:3] for request in requests] == [("/v1/chat/completions", "Bearer k", "m")] * 2
    assert "zoe" not in requests[0][-1] and "[email:" in requests[0][-1]


@pytest.mark.parametrize(
    ("reply", "attempts", "cause"),
    [
        ((503, {}), 2, "HTTP 503"),
        ((401, {}), 1, "HTTP 401"),
        (completion("I would rather not."), 2, "not a rating"),
        (completion(None), 2, "not a rating"),
        (rating(7, 0), 2, "not a rating"),
        ((200, []), 2, "not a rating"),
    ],
)
def test_a_failure_falls_back_visibly_after_bounded_retries(watch, reply, attempts, cause):
    calls = []
    with serve(lambda *request: calls.append(request) or reply) as url:
        [verdict] = verdicts(watch(EXCHANGE[1:], judge={"url": url, "model": "m", "retries": 1}), "trust")
    assert (verdict["source"], len(calls)) == ("local", attempts)
    assert cause in verdict["fallback"]


def request_to(path, **settings):
    requests = []
    with serve(lambda *request: requests.append(request) or rating(1, 0)) as url:
        assert Judge(JudgeSettings(url=url + path, model="m", api_key="k", **settings)).rate(["x"]) == [Rating(1)]
    return requests[0]


def test_a_temperature_is_sent_only_if_it_was_set():
    assert set(request_to("/v1")[2]) == {"model", "messages"}
    assert request_to("/v1", temperature=0)[2]["temperature"] == 0


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_azures_urls_keep_their_query_and_get_their_header(ending):
    path, headers, _ = request_to(f"/openai/deployments/judge{ending}?api-version=2024-10-21")
    assert (path, headers["api-key"]) == ("/openai/deployments/judge/chat/completions?api-version=2024-10-21", "k")


def test_other_services_get_the_key_once():
    assert "api-key" not in request_to("/v1")[1]


def test_a_retry_can_succeed():
    replies = iter([(429, {}), rating(1, 0)])
    with serve(lambda *_: next(replies)) as url:
        assert Judge(JudgeSettings(url=url, model="m")).rate(["x"]) == [Rating(1)]


def test_a_hung_judge_times_out_and_is_then_left_alone():
    release = threading.Event()
    with serve(lambda *_: release.wait(30) and rating(1, 0)) as url:
        judge = Judge(JudgeSettings(url=url, model="m", timeout_seconds=0.05, retries=0, concurrency=1))
        errors = [result.error for result in judge.rate(list("abcdefg"))]
        release.set()
    assert errors[:5] == ["the judge timed out"] * 5
    assert all("left alone" in error for error in errors[5:])


def test_concurrency_is_used_and_bounded():
    together, lock, active, peaks = threading.Barrier(3), threading.Lock(), [], []

    def respond(*_):
        with lock:
            active.append(1)
            peaks.append(len(active))
        together.wait(30)
        active.pop()
        return rating(1, 0)

    with serve(respond) as url:
        results = Judge(JudgeSettings(url=url, model="m", concurrency=3)).rate(list("abcdefghi"))
    assert (max(peaks), results) == (3, [Rating(1)] * 9)
