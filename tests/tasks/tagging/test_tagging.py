"""Spans, from every form of file to a served answer, in the characters of the original."""

import json
from itertools import product
from random import Random
from urllib.request import urlopen

import numpy as np
import pytest
import sentences
from bundles import bundle_of, served
from learners import compressed_text_model, trained
from samples import problems, run, write
from sentences import as_words, audited, json_lines

import paddleline
from paddleline.data.tensors import stack
from paddleline.labels.part import recognised_task
from paddleline.tasks.tagging.data.spans import spans_of
from paddleline.tasks.tagging.data.words import words_of
from paddleline.tasks.tagging.labels.tags import joined
from paddleline.tasks.tagging.metric.part import PART as METRIC
from paddleline.tasks.tagging.model.part import PART as MODELS
from paddleline.tasks.text.data.params import Preprocessing
from paddleline.tasks.text.model.checkpoints import downloaded, read_checkpoint
from paddleline.tasks.text.model.params import TrainParams

pytestmark = pytest.mark.xdist_group("tagging")

ROWS = [row for row in sentences.tagged(40) if row[0].count("北京") < len(row[0].split()) / 3]


def conll(line, retag=lambda tags: tags):
    blocks = []
    for row in ROWS:
        words, tags = as_words(*row)
        pairs = enumerate(zip(words, retag(tags), strict=True), 1)
        blocks.append("".join(line.format(n=n, word=word, tag=tag) for n, (word, tag) in pairs))
    return "\n".join(blocks)


def bioes(tags):
    goes_on = [tag.startswith("I") for tag in [*tags[1:], "O"]]
    endings = {"B": "S", "I": "E", "O": "O"}
    return [
        tag if more else endings[tag[0]] + tag[1:] for tag, more in zip(tags, goes_on, strict=True)
    ]


def label_studio(text, spans):
    def units(place):
        return len(text[:place].encode("utf-16-le")) // 2

    values = [
        {"start": units(a), "end": units(b), "text": text[a:b], "labels": [n]} for a, b, n in spans
    ]
    return {"data": {"text": text}, "annotations": [{"result": [{"value": v} for v in values]}]}


def with_keys(*keys):
    return [(text, [dict(zip(keys, span, strict=True)) for span in spans]) for text, spans in ROWS]


FORMS = {
    "a.conll": conll("{word}\t{tag}\n"),
    "2003.txt": "-DOCSTART- -X- -X- O\n\n" + conll("{word} NN B-NP {tag}\r\n"),
    "numbered.tsv": "# a comment\n" + conll("{n}\t{word}\t{tag}\n"),
    "iob1.txt": conll("{word} {tag}\n", lambda tags: [tag.replace("B-", "I-") for tag in tags]),
    "bioes.txt": conll("{word} {tag}\n", bioes),
    "doccano.jsonl": json_lines({"text": text, "label": spans} for text, spans in ROWS),
    "sloppy.jsonl": json_lines(
        {"text": t, "label": [(a - 1, b + 1, n) for a, b, n in s]} for t, s in ROWS
    ),
    "offsets.jsonl": json_lines(
        {"text": t, "entities": s} for t, s in with_keys("start_offset", "end_offset", "label")
    ),
    "prodigy.jsonl": json_lines(
        {"text": t, "spans": s, "answer": "accept"} for t, s in with_keys("start", "end", "label")
    ),
    "spacy.json": json.dumps([[text, {"entities": spans}] for text, spans in ROWS]),
    "studio.json": json.dumps([label_studio(*row) for row in ROWS]),
    "hub.jsonl": json_lines(
        dict(zip(("tokens", "ner_tags"), as_words(*row), strict=True)) for row in ROWS
    ),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_spans(tmp_path, name):
    file = write(tmp_path / name, FORMS[name])
    assert recognised_task(tmp_path, file) == "tagging"
    listing = audited("tagging", file).listing
    assert [(listing.texts[e.file], listing.spans_of(e)) for e in listing.entries] == ROWS


def test_chinese_characters_are_joined_without_spaces():
    assert joined(list("我在北京"), ["O", "O", "B-LOC", "E-LOC"]) == ("我在北京", [(2, 4, "LOC")])


def test_faulty_spans_are_reported_by_line(tmp_path):
    odd = [
        {"text": "ab", "label": [[0, 9, "x"]]},
        {"text": "a b c", "label": [[0, 3, "place"], [2, 3, "person"]]},
    ]
    file = write(tmp_path / "a.jsonl", json_lines(odd) + "{cut\n" + FORMS["doccano.jsonl"])
    found = problems(audited("tagging", file), "bad_span", "overlap", "unreadable")
    assert sorted((line, kind) for kind, _, line in found) == [
        (1, "bad_span"),
        (2, "overlap"),
        (3, "unreadable"),
    ]


@pytest.mark.parametrize(
    "name",
    [
        "minilm-l6",
        *(pytest.param(n, marks=pytest.mark.slow) for n in ("roberta", "multilingual-minilm")),
    ],
)
def test_words_are_found_in_the_originals_characters(name):
    rules = Preprocessing(tokenizer=read_checkpoint(downloaded(name)[0]).tokenizer)
    text = " Zoe\u0301's 😀  unbelievably İyi (北京)"
    words = [text[start:end] for start, end in words_of(text, rules).bounds]
    assert "".join(words) == "".join(text.split())
    assert {"Zoe\u0301", "😀", "unbelievably", "İyi"} <= set(words)


@pytest.mark.parametrize(
    ("label", "words"),
    [
        ([0, 4, "person"], ["@ada", "@", "Ada", "#", "7"]),
        ([1, 4, "person"], ["@", "ada", "@", "Ada", "#", "7"]),
    ],
)
def test_a_sign_is_part_of_its_word_unless_the_labels_part_them(label, words, params, tmp_path):
    rows = [{"text": f"@ada sent #{n}", "label": [label, [11, 13, "order"]]} for n in range(10, 40)]
    file = write(tmp_path / "a.jsonl", json_lines(rows))
    data = sentences.cached_texts("tagging", file, tmp_path / "cache", size=24)
    rules = MODELS.start(params, data)[0].info.preprocessing
    text = "@ada @ Ada #7"
    assert [text[start:end] for start, end in words_of(text, rules).bounds] == words


def test_decoding_finds_the_best_sequence_in_which_every_span_has_begun():
    bounds = np.stack([np.arange(4), np.arange(4) + 1], axis=1)
    allowed = [
        tags
        for tags in product(range(5), repeat=4)
        if all(b % 2 or not b or a in (b - 1, b) for a, b in zip((0, *tags), tags, strict=False))
    ]
    for logits in np.random.default_rng(0).normal(size=(30, 4, 5)):
        best = max(allowed, key=lambda tags: logits[range(4), tags].sum())
        names = ["O", "B-0", "I-0", "B-1", "I-1"]
        _, expected = joined(list("一二三四"), [names[tag] for tag in best])
        assert spans_of(logits, bounds, 0)[0].tolist() == [[a, b, int(n)] for a, b, n in expected]


def test_span_f1_equals_seqevals(reference):
    random = Random(0)
    choices = ["O", "O", "B-0", "I-0", "B-1", "I-1"]
    true = [random.choices(choices, k=random.randint(1, 12)) for _ in range(200)]
    given = [[random.choice([tag] * 12 + choices) for tag in tags] for tags in true]

    def spans(sentences):
        rows = (joined(["w"] * len(tags), tags)[1] for tags in sentences)
        return stack([{"spans": np.array(own, int).reshape(-1, 3)} for own in rows])

    info = type("Info", (), {"classes": ["0", "1"]})
    score = METRIC.score(METRIC.records(spans(given), spans(true), info))
    assert 0.3 < score < 0.9
    assert score == pytest.approx(reference("span_f1", true, given), abs=1e-12)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return sentences.span_records(tmp_path_factory.mktemp("spans"))


@pytest.fixture(scope="module")
def data(file, tmp_path_factory):
    return sentences.cached_texts("tagging", file, tmp_path_factory.mktemp("cache"), size=24)


@pytest.fixture(scope="module")
def params(tmp_path_factory):
    return TrainParams(
        weights=sentences.tiny_encoder(tmp_path_factory.mktemp("tiny")), **sentences.QUICK
    )


@pytest.fixture(scope="module")
def model(data, params):
    return trained(data, params)


def triples(answer):
    return [(span["start"], span["end"], span["name"]) for span in answer["spans"]]


def test_a_long_text_is_tagged_to_its_end_and_scored_whole(model, data, file, tmp_path):
    text, spans = "", []
    for sentence, own in sentences.tagged(30):
        spans += [(len(text) + start, len(text) + end, name) for start, end, name in own]
        text += f"{sentence} "
    bundle = bundle_of(model, data, tmp_path)
    (answer,) = paddleline.load(bundle).predict(text)
    hits = len(set(triples(answer)) & set(spans))
    assert hits > 0.9 * len(spans) and triples(answer)[-1] == spans[-1]

    long = write(tmp_path / "long.jsonl", json_lines([{"text": text, "label": spans[1:]}]))
    done = run("paddleline", "evaluate", bundle, long, "--json", "--out", tmp_path / "scored")
    hits = len(set(triples(answer)) & set(spans[1:]))
    assert json.loads(done.stdout)["f1"] == 2 * hits / (len(spans) - 1 + len(answer["spans"]))
    assert "Made up: " in (tmp_path / "scored/index.html").read_text()


def test_a_tagger_is_pruned_quantized_and_served(model, data, params, tmp_path):
    with served(compressed_text_model(model, data, params, tmp_path), "--workers=1") as server:
        answer = json.load(urlopen(f"{server.url}/predict", "😀 the Zoë from 北京 .".encode()))
        assert urlopen(f"{server.url}/v2/models/model").status == 200
    assert triples(answer) == [(6, 9, "person"), (15, 17, "place")]


def test_an_epoch_sees_every_word_of_long_documents_and_val_scores_every_span(tmp_path):
    records = []
    rows = sentences.tagged(1200)
    for first in range(0, len(rows), 60):
        text, spans = "", []
        for sentence, own in rows[first : first + 60]:
            spans += [(len(text) + start, len(text) + end, name) for start, end, name in own]
            text += f"{sentence} "
        records.append({"text": text, "label": spans})
    source = write(tmp_path / "documents.jsonl", sentences.json_lines(records))
    data = sentences.cached_texts("tagging", source, tmp_path / "cache")
    params = TrainParams(weights=sentences.tiny_encoder(tmp_path / "tiny"), batch_size=2)
    rules = MODELS.start(params, data)[0].info.preprocessing
    manifest = sentences.audited("tagging", source).manifest()
    counts = {
        split: sum(len(own.labels) for own in manifest.samples if own.split == split)
        for split in ("train", "val")
    }
    every_row = range(len(data.train))
    examples = [data.train.training_example(row, rules, params, Random(0)) for row in every_row]
    targets = data.train.collate(examples, params, np.random.default_rng(0)).targets
    assert (targets["tags"] % 2 == 1).sum() >= counts["train"]
    assert sum(map(len, data.val.spans)) == counts["val"]
    windows = [words_of(data.val.text(row), rules).ids for row in range(len(data.val))]
    assert np.median(list(map(len, windows))) <= 1.25 * rules.size
