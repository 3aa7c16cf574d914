"""A real server process, over loopback."""

import base64
import json
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import numpy as np
import pytest
import requests
from bundles import scores_of, served
from PIL import Image
from prometheus_client.parser import text_string_to_metric_families
from samples import encoded, picture, run
from tritonclient import http as triton
from tritonclient.utils import InferenceServerException

import paddleline
from paddleline.server.app import listen

pytestmark = pytest.mark.xdist_group("server")

PHOTOS = [encoded(picture(i, (60, 40), (i * 2, 60, 120 - i * 2))) for i in range(60)]
BAD = [
    (b"", 400, "is empty"),
    (PHOTOS[0][:-300], 400, "truncated"),
    (b"/etc/hostname", 400, "not an image"),
    (encoded(Image.new("1", (2000, 2000)), "PNG"), 413, "limit of 1 megapixels"),
    (bytes(600_000), 413, "limit of 0.5 MB"),
]


@pytest.fixture(scope="module")
def url(bundle):
    with served(bundle, "--max-body-mb", 0.5, "--max-megapixels", 1) as server:
        yield server.url


@pytest.fixture(scope="module")
def expected(bundle):
    return [pytest.approx(scores_of(p), abs=1e-5) for p in paddleline.load(bundle).predict(PHOTOS)]


def samples(url):
    families = text_string_to_metric_families(requests.get(f"{url}/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_a_raw_body_and_a_form_get_the_answer_of_the_python_api(url, expected):
    for options in ({"data": PHOTOS[0]}, {"files": {"any": PHOTOS[0]}}, {"data": iter(PHOTOS[:1])}):
        assert scores_of(requests.post(f"{url}/predict", **options).json()) == expected[0]
    assert len(requests.post(f"{url}/predict?top=1", PHOTOS[0]).json()["labels"]) == 1
    assert requests.get(f"{url}/v2/health/ready").ok
    assert "/predict" in requests.get(f"{url}/openapi.json").json()["paths"]


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({"files": {"path": (None, "/etc/hostname")}}, 400),
        ({"files": {"a": PHOTOS[0], "b": PHOTOS[1]}}, 400),
        ({"data": b"--", "headers": {"content-type": "multipart/form-data; boundary=x"}}, 400),
        ({"data": PHOTOS[0], "params": {"top": 0}}, 400),
        ({"data": iter([bytes(300_000)] * 2)}, 413),
    ],
)
def test_a_malformed_request_gets_its_cause(url, options, status):
    reply = requests.post(f"{url}/predict", **options)
    assert (reply.status_code, list(reply.json())) == (status, ["error"])


def test_bad_bodies_do_not_harm_their_batch_and_no_caller_gets_anothers_answer(url, expected):
    bodies = [body for i, photo in enumerate(PHOTOS) for body in (photo, BAD[i % len(BAD)][0])]
    with ThreadPoolExecutor(40) as pool:
        replies = list(pool.map(lambda body: requests.post(f"{url}/predict", body), bodies))
    assert [scores_of(reply.json()) for reply in replies[::2]] == expected
    for reply, (_, status, cause) in zip(replies[1::2], BAD * 12, strict=True):
        assert (reply.status_code, cause in reply.json()["error"]) == (status, True)
    assert samples(url)["paddleline_requests_total", "413"] >= 24


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("datatype", ["UINT8", "BYTES"])
def test_tritonclient_gets_right_answers(url, bundle, datatype, binary):
    client, predictor = triton.InferenceServerClient(urlsplit(url).netloc), paddleline.load(bundle)
    (name,) = (model["name"] for model in client.get_model_repository_index())
    assert (client.is_server_ready(), client.is_model_ready(name), client.is_model_ready("x")) == (
        True,
        True,
        False,
    )
    assert client.get_model_metadata(name, "1")["inputs"][0]["shape"] == [-1, 16, 16, 3]
    photos = PHOTOS[::20] if datatype == "BYTES" else np.stack([picture(i) for i in range(3)])
    values = photos
    if datatype == "BYTES":
        values = np.array(photos if binary else list(map(base64.b64encode, photos)), object)
    tensor = triton.InferInput("images", list(values.shape), datatype)
    tensor.set_data_from_numpy(values, binary)
    wanted = [triton.InferRequestedOutput(output, binary) for output in ("logits", "labels")]
    result = client.infer(name, [tensor], outputs=wanted, request_id="7")
    np.testing.assert_allclose(result.as_numpy("logits"), predictor.logits(photos), atol=1e-4)
    labels = [label.decode() if binary else label for label in result.as_numpy("labels")]
    assert labels == [answer["labels"][0]["name"] for answer in predictor.predict(photos)]
    assert result.get_response()["id"] == "7"
    np.testing.assert_allclose(client.infer(name, [tensor]).as_numpy("scores").sum(1), 1, 1e-5)
    with pytest.raises(InferenceServerException, match="only the model"):
        client.infer("other", [tensor])


@pytest.mark.parametrize(
    "tensor",
    [
        {"name": "other"},
        {"datatype": "FP32"},
        {"data": [1, 2]},
        {"data": [1, 2, 300]},
        {"data": [1, [2], None]},
        {"shape": [3]},
        {"shape": [10**9, 1, 1, 3]},
        {"datatype": "BYTES", "shape": [1], "data": ["not base64"]},
        {"parameters": {"binary_data_size": 3}},
    ],
)
def test_a_malformed_tensor_is_the_callers_fault(url, tensor):
    good = {"name": "images", "datatype": "UINT8", "shape": [1, 1, 1, 3], "data": [1, 2, 3]}
    replies = (
        requests.post(f"{url}/v2/models/model/infer", json={"inputs": [t]})
        for t in (good, good | tensor)
    )
    assert [reply.status_code // 100 for reply in replies] == [2, 4]


def half_sent(url, body, key):
    """A request that the server has accepted, and still waits for the body of."""
    connection = socket.create_connection(("127.0.0.1", urlsplit(url).port))
    head = (
        f"POST /predict HTTP/1.1\r\nHost: x\r\nX-API-Key: {key}\r\nContent-Length: {len(body)}\r\n"
    )
    connection.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
    assert b"100 Continue" in connection.recv(1000)
    return connection


def test_a_key_is_needed_a_full_queue_sheds_and_sigterm_finishes_what_was_accepted(
    bundle, expected
):
    with served(bundle, "--queue", 2, PADDLELINE_API_KEY="sesame") as server:

        def status(key):
            headers = {"Authorization": f"Bearer {key}"}
            return requests.post(f"{server.url}/predict", PHOTOS[0], headers=headers).status_code

        assert (status("sesame"), status("sésame"), status("")) == (200, 401, 401)
        assert requests.get(f"{server.url}/metrics").status_code == 401
        waiting = [half_sent(server.url, photo, "sesame") for photo in PHOTOS[:2]]
        assert status("sesame") == 503
        assert requests.get(f"{server.url}/v2/health/ready").ok
        server.send_signal(signal.SIGTERM)
        with pytest.raises(requests.ConnectionError):
            while True:
                status("sesame")
        for connection, photo, scores in zip(waiting, PHOTOS, expected, strict=False):
            connection.sendall(photo)
            reply = connection.makefile("rb").read()
            assert scores_of(json.loads(reply.partition(b"\r\n\r\n")[2])) == scores
        assert server.wait(30) in (0, -signal.SIGTERM)
        assert server.stderr.read() == ""


def test_a_port_in_use_is_a_clear_error(url, bundle):
    done = run("paddleline", "serve", bundle, "--port", urlsplit(url).port, status=1)
    assert done.stderr.startswith("error: Cannot listen")


def test_a_connection_sends_each_answer_without_waiting_for_an_acknowledgement():
    with listen("127.0.0.1", 0) as listener, socket.create_connection(listener.getsockname()):
        accepted, _ = listener.accept()
        with accepted:
            assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
