"""The one reader of tables: its formats, its encodings, and that it streams."""

import json
import tracemalloc

import pyarrow as pa
import pytest
from pyarrow import parquet
from samples import audit, problems, write, write_images
from sentences import audited, topical

from paddleline.labels.files import LabelFile
from paddleline.labels.tables.subject import Subject
from paddleline.labels.tables.table import read_table
from paddleline.sources.source import Folder
from paddleline.workspace.create import create_workspace

SENTENCES = {
    "cp1251": "Моя карта ещё не пришла",
    "cp1252": "Die Rechnung für die Größe ist falsch",
    "cp1250": "Moja karta jeszcze nie przyszła, proszę o pomoc",
    "cp1254": "Kartım henüz gelmedi, sipariş nerede çünkü gecikmiş",  # noqa: RUF001
    "gbk": "我的卡还没有到",
    "big5": "我的卡還沒有到，請問什麼時候可以收到新的卡片",  # noqa: RUF001
    "cp932": "カードがまだ届きません",
    "cp949": "카드가 아직 안 왔어요 언제 받을 수 있나요",
    "utf-8": "Zoë’s card 😀",  # noqa: RUF001
}


def texts(path, **reading):
    listing = audited("text", path, **reading).listing
    return [(listing.texts[entry.file], *entry.labels) for entry in listing.entries]


def as_tsv(rows):
    return "text\tlabel\n" + "".join(f"{text}\t{label}\n" for text, label in rows)


@pytest.mark.parametrize("plain_rows", [0, 12_000], ids=["at once", "after much ASCII"])
@pytest.mark.parametrize("encoding", SENTENCES)
def test_a_code_page_is_recognised(tmp_path, encoding, plain_rows):
    rows = [(f"a text in plain letters {n}", "a") for n in range(plain_rows)]
    rows += [(f"{SENTENCES[encoding]} {n}", "ab"[n % 2]) for n in range(30)]
    assert texts(write(tmp_path / "a.tsv", as_tsv(rows).encode(encoding))) == rows


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("gbk", "晴 雨 雪"),
        ("gbk", "左 右"),
        ("gbk", "儿童 裂缝 烟雾 气泡 愤怒 财经 狗"),
        ("cp1252", "à ü"),
        ("cp1252", "città caffè"),
        ("cp1251", "да нет"),
        ("cp1250", "kočka růže"),
        ("cp932", "犬 猫"),
        ("cp949", "개 고양이"),
        ("cp1253", "γάτα σκύλος"),
    ],
)
def test_a_few_names_of_classes_tell_the_code_page(tmp_path, encoding, names):
    rows = [(f"a text in plain letters {n}", name) for n, name in enumerate(6 * names.split())]
    assert texts(write(tmp_path / "a.tsv", as_tsv(rows).encode(encoding))) == rows


def test_a_stray_byte_spoils_only_its_own_line(tmp_path):
    rows = [(f"{SENTENCES['utf-8']} {n}", "ab"[n % 2]) for n in range(30)]
    file = write(tmp_path / "a.tsv", as_tsv(rows).encode() + b"cut \xf0\x9f off\ta\n")
    assert texts(file) == rows
    assert problems(audited("text", file), "stray_byte") == [("stray_byte", "a.tsv:32", 32)]


def test_all_files_share_the_code_page_and_the_meaning_of_a_sign(tmp_path):
    train = [(f"{SENTENCES['cp1251']} {n}", ["я", "д", "я#д"][n % 3]) for n in range(30)]
    write(tmp_path / "train.tsv", as_tsv(train).encode("cp1251"))
    write(tmp_path / "val.tsv", as_tsv([("plain words", "я#д")]).encode("cp1251"))
    assert texts(tmp_path)[-1] == ("plain words", "я", "д")


def test_parquet_gives_hugging_faces_names_of_classes(tmp_path):
    rows, names = topical(30), ["sport", "weather", "food"]
    table = pa.table(
        {"text": [text for text, _ in rows], "label": [names.index(own) for _, own in rows]}
    )
    about = {"info": {"features": {"label": {"_type": "ClassLabel", "names": names}}}}
    file = tmp_path / "train-00000-of-00001.parquet"
    parquet.write_table(table.replace_schema_metadata({"huggingface": json.dumps(about)}), file)
    assert texts(file) == rows


def test_parquet_labels_images_too(tmp_path):
    labels = {f"{n}.jpg": "ab"[n % 2] for n in range(10)}
    parquet.write_table(
        pa.table({"path": [*labels], "label": [*labels.values()]}), tmp_path / "meta.parquet"
    )
    found = audit(write_images(tmp_path, labels)).usable
    assert {own.entry.file: own.entry.labels[0] for own in found} == labels


@pytest.mark.parametrize(
    ("name", "head", "line"),
    [("a.csv", "text,n\n", '"a, {}",1\n'), ("a.jsonl", "", '{{"text": "a, {}"}}\n')],
)
def test_memory_does_not_grow_with_the_rows(tmp_path, name, head, line):
    def peak(count):
        write(
            tmp_path / name, head + "".join(line.format("x" * 200 + str(n)) for n in range(count))
        )
        tracemalloc.start()
        table = read_table(LabelFile(Folder(tmp_path), name), Subject(["text"]))
        assert sum(row.cell(0).startswith("a, x") for row in table.stream()) == count
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(24_000) < 1.2 * peak(6000)


def test_init_reads_a_large_file_once(tmp_path, monkeypatch):
    rows = [(f"{'some words ' * 10}{n}", "ab"[n % 2]) for n in range(50_000)]
    file = write(tmp_path / "data/a.tsv", as_tsv(rows))
    sizes, blocks = [], LabelFile._blocks
    monkeypatch.setattr(
        LabelFile, "_blocks", lambda own: (sizes.append(len(b)) or b for b in blocks(own))
    )
    create_workspace(tmp_path / "work", str(file), {}, "auto", git=False)
    assert 1 <= sum(sizes) / file.stat().st_size < 1.2
