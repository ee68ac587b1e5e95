"""examples/service.py on real uvicorn, and the load test that drives it."""

import json
import time
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path

import pytest

from hagm_bench.load import call_until, post, put_under_load, serving

SCRIPT = Path(__file__).parents[2] / "examples" / "service.py"


@pytest.fixture(scope="module")
def server(model_dir):
    with serving(SCRIPT, model_dir) as server:
        yield server


@pytest.fixture
def ask(server):
    def ask(path, body):
        status, reply = post(connection, path, body)
        return status, json.loads(reply)

    with server.connect() as connection:
        yield ask


def test_it_listens_on_loopback_only(server):
    sockets = server.process.net_connections()
    assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}


def test_it_answers_as_a_direct_call_does(ask, texts, check):
    check([ask("/geocode", {"text": text})[1] for text in texts])
    check(ask("/batch", {"texts": texts})[1])


@pytest.mark.parametrize(
    ("path", "body", "named"),
    [
        ("/geocode", {}, "text"),
        ("/geocode", {"text": float("nan")}, "string"),
        ("/batch", {"texts": "one"}, "list"),
        ("/batch", {"texts": [""] * 1001}, "1000"),
    ],
)
def test_a_bad_request_is_told_why(ask, path, body, named):
    status, reply = ask(path, body)
    assert status == 422
    assert named in reply["detail"]


def test_broken_unicode_is_only_a_bad_row(ask):
    status, reply = ask("/geocode", {"text": "\ud800"})
    assert (status, reply["status"]) == (200, "empty")


def test_a_large_body_is_refused_unread(server):
    with server.connect() as connection:
        connection.request("POST", "/batch", headers={"Content-Length": str(2 << 20)})
        assert connection.getresponse().status == 413


def test_a_crowd_is_turned_away(model_dir):
    with serving(SCRIPT, model_dir) as server, ExitStack() as stack:
        for _ in range(520):
            (last := stack.enter_context(server.connect())).connect()
        assert post(last, "/geocode", {"text": ""})[0] == 503


def test_concurrent_requests_are_all_answered_rightly(model_dir, texts):
    report = put_under_load(SCRIPT, model_dir, texts, callers=16, seconds=1)
    assert report.right == report.sent > 0


def test_the_load_test_notices_a_bad_reply(server, geocoder, town):
    answer = geocoder.geocode(town[0].address)
    for text, outcome in (town[1].address, "wrong"), (None, "errors"):
        assert list(call_until(time.monotonic(), server, cycle([(text, answer)]))) == [outcome]
