"""Clips as users have them: any container, turned, cut short, or as folders of frames."""

import socket

import clips
import numpy as np
import pytest
from clips import audited, cached_clips, directions, drifting, video
from PIL import Image
from samples import encoded, picture, problems, write
from sentences import topic_table

from paddleline.errors import BadInput, UserError
from paddleline.labels.part import recognised_task
from paddleline.tasks.video.data.part import PART as DATA
from paddleline.vision.clips.reading import opened_clip

FRAMES = np.array([np.asarray(picture(number, (48, 32))) for number in range(20)])
PLACES = [0.1, 0.5, 0.9]


def spread(clip_file):
    with opened_clip(clip_file) as clip:
        return np.array(clip.spread(PLACES, lambda frame: frame), int), clip


@pytest.mark.parametrize(
    ("container", "codec", "rate"),
    [
        ("mp4", "libx264", 30),
        ("matroska", "libx264", 5),
        ("avi", "mpeg4", 25),
        ("mpegts", "libx264", 25),
    ],
)
def test_each_container_gives_the_frames_at_those_shares_of_its_length(container, codec, rate):
    frames, clip = spread(video(FRAMES, container, codec, rate))
    assert np.abs(frames[:, None] - FRAMES).mean((2, 3, 4)).argmin(1).tolist() == [2, 10, 18]
    assert clip.seconds == pytest.approx(20 / rate)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_phones_rotation_is_followed(turns):
    frames, _ = spread(video(np.rot90(FRAMES, -turns, (1, 2)), rotation=90 * turns))
    assert np.abs(frames - FRAMES[[2, 10, 18]]).mean() < 6


def test_a_tag_that_is_not_utf8_does_not_matter():
    plain = video(FRAMES)
    tagged = plain.replace(b"VideoHandler", "Vidéo à noël".encode("cp1252"))
    assert tagged != plain
    assert np.array_equal(spread(tagged)[0], spread(plain)[0])


def test_a_playlist_is_not_followed(tmp_path):
    write(tmp_path / "a.ts", video(FRAMES, "mpegts"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        for target in (tmp_path / "a.ts", f"http://127.0.0.1:{listener.getsockname()[1]}/a.ts"):
            playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{target}\n#EXT-X-ENDLIST\n"
            with pytest.raises(BadInput, match="no video in a supported format"):
                spread(write(tmp_path / "list.m3u8", playlist))
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_the_audit_finds_truncated_and_broken_clips_and_keeps_shared_footage_together(tmp_path):
    directions(tmp_path, 12)
    whole = video(FRAMES, "avi", "mpeg4")
    write(tmp_path / "left/cut.avi", whole[: len(whole) * 3 // 4])
    write(tmp_path / "left/broken.mp4", video(FRAMES)[:900])
    footage = [np.asarray(picture(("film", number), (32, 32))) for number in range(60)]
    for start in range(0, 50, 5):
        write(tmp_path / f"right/part{start}.mp4", video(footage[start : start + 10]))
    assert recognised_task(tmp_path, None) == "video"
    audit = audited(tmp_path, splits={"val_share": 0.33})
    assert problems(audit, "truncated", "unreadable") == [
        ("unreadable", "left/broken.mp4", None), ("truncated", "left/cut.avi", None),
    ]  # fmt: skip
    parts = [own for own in audit.usable if "part" in own.entry.file]
    assert len({own.entry.split for own in parts}) == len({own.picture for own in parts}) == 1
    assert len({own.picture for own in audit.usable}) == 26


@pytest.mark.parametrize(
    ("name", "header", "line"),
    [("train_list.txt", "", "{} {}\n"), ("labels.csv", "video;label\n", "{};{}\n")],
)
def test_lists_and_tables_label_clips(tmp_path, name, header, line):
    labels = {f"videos/take {number}.mp4": "ab"[number % 2] for number in range(8)}
    for file in labels:
        write(tmp_path / file, video(drifting(file, "left")))
    write(tmp_path / name, header + "".join(line.format(*row) for row in labels.items()))
    assert recognised_task(tmp_path, None) == "video"
    assert {own.entry.file: own.entry.labels[0] for own in audited(tmp_path).usable} == labels


def test_what_is_said_of_a_table_of_clips_does_not_call_them_images(tmp_path):
    files = [f"videos/{number}.mp4" for number in range(4)]
    for file in files:
        write(tmp_path / file, video(drifting(file, "left")))
    write(tmp_path / "labels.csv", "colour,label\nred,a\nblue,b\n")
    with pytest.raises(UserError, match="names none of the clips") as refusal:
        audited(tmp_path)
    rows = [f"{file},{'ab'[number % 2]}\n" for number, file in enumerate(files)]
    write(tmp_path / "labels.csv", "video,label\n" + "".join(rows))
    assert "image" not in " ".join([str(refusal.value), *audited(tmp_path).summary()])


def test_a_folder_of_frames_is_one_clip_in_the_order_of_its_numbers(tmp_path):
    for number in range(12):
        folder = tmp_path / "data" / "ab"[number % 2] / f"clip{number}"
        for place, frame in enumerate(drifting(number, "right", 16), 1):
            write(folder / f"frame{place}.png", encoded(Image.fromarray(frame), "PNG"))
    data = cached_clips(tmp_path / "data", tmp_path / "cache")
    first = next(
        own.entry.file for own in audited(tmp_path / "data").usable if own.entry.split == "val"
    )
    expected = drifting(int(first.rpartition("clip")[2]), "right", 16)[[3, 7, 11, 15]]
    assert np.array_equal(data.val.example(0, data.info.preprocessing)["frames"], expected)
    assert np.array_equal(
        DATA.example_of(tmp_path / "data" / first, data.info.preprocessing)["frames"], expected
    )


def test_clips_beside_a_named_table_of_texts_do_not_make_it_video(tmp_path):
    clips.directions(tmp_path / "other", 2)
    assert recognised_task(tmp_path, topic_table(tmp_path)) == "text"
