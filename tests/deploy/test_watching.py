"""A model for boxes or masks answers a video frame by frame."""

import csv
import io
import json
import socket
import subprocess
import threading
import time

import av
import clips
import numpy as np
import pytest
from answers import STORED, assert_same_answer
from PIL import Image
from samples import environment, run, write

import paddleline
from paddleline.errors import BadInput
from paddleline.vision.clips.footage import Footage, name_of

DETECTOR = STORED / "detection/bundle"


def panning(task, count=12, zoom=1):
    photo = Image.open(STORED / task / "input.jpg")
    photo = np.asarray(photo.resize((zoom * photo.width, zoom * photo.height)))
    return [np.roll(photo, zoom * shift, axis=1) for shift in range(count)]


def frames_in(file):
    with av.open(file) as container:
        return [(own.time, own.to_ndarray(format="rgb24")) for own in container.decode(video=0)]


def lines(text):
    return list(map(json.loads, text.splitlines()))


@pytest.mark.parametrize("task", ["detection", "instances", "segmentation"])
def test_each_frame_is_answered_as_an_array_is_and_drawn(task, tmp_path):
    bundle, video = STORED / task / "bundle", write(tmp_path / "a.mp4", clips.video(panning(task)))
    command = "paddleline", "predict", bundle, video, "--json", "--out", tmp_path / "out"
    printed = lines(run(*command).stdout)
    originals = frames_in(video)
    expected = paddleline.load(bundle).predict([pixels for _, pixels in originals])
    assert len(set(map(str, expected))) > 6
    for number, (ours, theirs) in enumerate(zip(printed, expected, strict=True)):
        place = {"file": str(video), "frame": number, "time": number / clips.RATE}
        assert_same_answer(ours, theirs | place, 1e-3)
    assert lines((tmp_path / "out/a.jsonl").read_text()) == printed
    drawn = frames_in(tmp_path / "out/a.drawn.mp4")
    assert [own for own, _ in drawn] == pytest.approx([own for own, _ in originals])
    assert np.mean(np.abs(drawn[0][1].astype(int) - originals[0][1]) > 60) > 0.01
    assert "a-2.drawn.mp4" in run(*command).stderr


def test_a_large_turned_frame_is_converted_at_the_size_that_the_model_needs(tmp_path):
    sideways = [np.rot90(own, -1) for own in panning("detection", 3, zoom=8)]
    video = write(tmp_path / "a.mov", clips.video(sideways, "mov", rotation=90))
    model = paddleline.load(DETECTOR)
    rules = model.info.preprocessing.model_copy(update={"backend": "fast"})
    model.info = model.info.model_copy(update={"preprocessing": rules})
    stills = list(Footage(str(video)))
    assert stills[0].reduced(rules.resized_shape).factor == 8
    expected = model.predict([own.pixels() for own in stills])
    for ours, theirs in zip(model.predict(video), expected, strict=True):
        assert theirs["boxes"]
        assert_same_answer({"boxes": ours["boxes"]}, {"boxes": theirs["boxes"]}, 0.04)


def test_a_broken_video_gives_its_frames_and_then_the_cause_and_the_rest_go_on(tmp_path):
    whole = clips.video(panning("detection", 40), coding={"g": "4"}, movflags="frag_keyframe")
    cut = write(tmp_path / "cut.mp4", whole[: len(whole) // 2])
    files = write(tmp_path / "none.mp4", b"text"), cut, STORED / "detection/input.jpg"
    done = run("paddleline", "predict", DETECTOR, *files, "--csv", status=1)
    assert "none.mp4: it cannot be opened as a video" in done.stderr
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert {row["frame"] for row in rows if row["file"] == str(files[2])} == {""}
    assert 4 < len({row["frame"] for row in rows if row["file"] == str(cut)}) < 40
    with pytest.raises(BadInput, match="No such file"):
        paddleline.load(DETECTOR).predict(tmp_path / "missing.mp4")


def test_a_pipe_loses_no_frame():
    command = ["paddleline", "predict", DETECTOR, "-", "--json"]
    stream = clips.video(panning("detection", 30), "mpegts")
    done = subprocess.run(command, input=stream, capture_output=True, env=environment(), check=True)
    assert [own["frame"] for own in lines(done.stdout)] == list(range(30))


def test_a_live_stream_drops_what_the_model_has_no_time_for():
    stream = clips.video(panning("detection", 200), "mpegts")
    with socket.create_server(("127.0.0.1", 0)) as camera:

        def send():
            with camera.accept()[0] as connection:
                connection.sendall(stream)

        threading.Thread(target=send, daemon=True).start()
        numbers = []
        for answer in paddleline.load(DETECTOR).watch(f"tcp://127.0.0.1:{camera.getsockname()[1]}"):
            numbers.append(answer["frame"])
            time.sleep(0.2)
    assert numbers == sorted(set(numbers))
    assert numbers[-1] == 199
    assert len(numbers) < 100


def test_a_cameras_password_is_not_repeated():
    assert name_of("rtsp://admin:p@ss@127.0.0.1:554/live?token=1") == "rtsp://127.0.0.1:554/live"
