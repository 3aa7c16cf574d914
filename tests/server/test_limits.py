"""What one caller can cost the server, on a real process over loopback."""

import base64
import json
import resource
import signal
import time
from contextlib import ExitStack

import psutil
import pytest
import requests
from bundles import bundle_of, served
from cluster import wait_until
from networks import model_for
from samples import encoded, picture, run

from benchmarks import demanding_clients as clients

pytestmark = pytest.mark.xdist_group("limits")
PHOTO = encoded(picture(0))


@pytest.fixture(scope="module")
def wide_bundle(colours, tmp_path_factory):
    """With a thousand classes, so that answers can be large."""
    model = model_for(colours, classes=[f"class {i}" for i in range(1000)])
    return bundle_of(model, colours, tmp_path_factory.mktemp("wide"))


@pytest.fixture(scope="module")
def server(wide_bundle):
    with served(wide_bundle, "--workers=1", descriptors=1024) as process:
        yield process


def infer(server, body):
    return requests.post(server.url + clients.INFER, body)


def tensor(**fields):
    return json.dumps({"inputs": [{"name": "images", **fields}]})


def images_run(server):
    metrics = requests.get(f"{server.url}/metrics").text
    return float(metrics.split("paddleline_batch_images_sum ")[1].split()[0])


def peak_megabytes(server):
    with open(f"/proc/{server.pid}/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1000


def test_idle_connections_past_the_descriptors_do_not_keep_others_out(server):
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    with ExitStack() as stack:
        for _ in range(1100):
            stack.enter_context(clients.connected(server.url))
        assert requests.get(f"{server.url}/v2/health/ready", timeout=8).ok
        assert requests.post(f"{server.url}/predict", PHOTO, timeout=8).ok
        assert psutil.Process(server.pid).num_fds() < 1024


def test_endless_headers_are_cut_off(server):
    with clients.connected(server.url) as connection, pytest.raises(OSError):
        connection.sendall(b"GET / HTTP/1.1\r\nX: ")
        for _ in range(10_000):
            connection.sendall(b"a" * 10_000)


@pytest.mark.parametrize(
    ("make", "status"),
    [(clients.text_among_numbers, 400), (clients.empty_lists, 400), (clients.huge_images, 413)],
)
def test_a_request_that_would_cost_gigabytes_is_refused_before_it_does(server, make, status):
    before = peak_megabytes(server), images_run(server)
    assert infer(server, make()).status_code == status
    assert peak_megabytes(server) - before[0] < 200
    assert images_run(server) == before[1]


def test_the_work_of_a_caller_that_has_gone_stops(server):
    before = images_run(server)
    with clients.posting(server.url, clients.slow_to_decode()):
        wait_until(lambda: images_run(server) > before)
    wait_until(lambda: "paddleline_requests_held 0" in requests.get(f"{server.url}/metrics").text)
    assert requests.post(f"{server.url}/predict", PHOTO).ok
    settled = images_run(server)
    time.sleep(0.5)
    assert images_run(server) == settled < before + 256


@pytest.mark.slow
def test_callers_that_never_read_keep_no_place_and_do_not_stop_sigterm(wide_bundle):
    with served(wide_bundle, "--queue=2") as server, ExitStack() as stack:
        for _ in range(2):
            connection = stack.enter_context(clients.posting(server.url, clients.large_answer()))
            assert connection.recv(12) == b"HTTP/1.1 200"
        assert requests.post(f"{server.url}/predict", PHOTO).ok
        server.send_signal(signal.SIGTERM)
        assert server.wait(25) in (0, -signal.SIGTERM)


@pytest.mark.parametrize("options", [[], ["--api-key", ""], ["--api-key", " "]])
def test_an_empty_key_does_not_leave_the_server_open(wide_bundle, options):
    variables = {} if options else {"PADDLELINE_API_KEY": ""}
    command = "timeout", 30, "paddleline", "serve", wide_bundle, "--port=0", *options
    assert "The API key is empty" in run(*command, status=1, **variables).stderr


def test_data_may_be_nested_only_as_its_shape_says(server):
    text = base64.b64encode(PHOTO).decode()

    def answer(datatype, shape, data):
        reply = infer(server, tensor(datatype=datatype, shape=shape, data=data))
        return reply.json()["outputs"] if reply.ok else reply.status_code

    assert answer("BYTES", [1, 1], [[text]]) == answer("BYTES", [1], [text]) != 400
    assert answer("BYTES", [2, 1], [[text, text]]) == 400
    flat = answer("UINT8", [1, 1, 2, 3], [1, 2, 3, 4, 5, 6])
    assert answer("UINT8", [1, 1, 2, 3], [[[[1, 2, 3], [4, 5, 6]]]]) == flat != 400
    assert answer("UINT8", [1, 1, 2, 3], [[1, 2, 3, 4, 5, 6]]) == flat
    for wrong in ([[[[1, 2], [3, 4], [5, 6]]]], [[1, 2, 3], [4, 5, 6]], [1, 2, 3, 4, 5, True]):
        assert answer("UINT8", [1, 1, 2, 3], wrong) == 400
