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
from paddleline.errors import UserError
from paddleline.labels.part import recognised_task
from paddleline.tasks.tagging.data.spans import spans_of
from paddleline.tasks.tagging.data.words import words_of
from paddleline.tasks.tagging.labels.tags import joined
from paddleline.tasks.tagging.metric import PART as METRIC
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
    "browser.jsonl": json_lines(
        {
            "text": t,
            "label": [
                (own["value"]["start"], own["value"]["end"], *own["value"]["labels"])
                for own in label_studio(t, s)["annotations"][0]["result"]
            ],
        }
        for t, s in ROWS
    ),
    "inclusive.jsonl": json_lines(
        {"text": t, "label": [(a, b - 1, n) for a, b, n in s]} for t, s in ROWS
    ),
    "uie.txt": json_lines(
        {
            "content": t,
            "prompt": name,
            "result_list": [{"start": a, "end": b, "text": t[a:b]} for a, b, n in s if n == name],
        }
        for name in ("person", "place")
        for t, s in ROWS
    ),
    "waybill.txt": "text_a\tlabel\n"
    + "".join(
        "\t".join(
            "\2".join(own) for own in (words, [t if t == "O" else f"{t[2:]}-{t[0]}" for t in tags])
        )
        + "\n"
        for words, tags in (as_words(*row) for row in ROWS)
    ),
    "dataturks.json": json_lines(
        {
            "content": t,
            "annotation": [
                {"label": [n], "points": [{"start": a, "end": b - 1, "text": t[a:b]}]}
                for a, b, n in s
            ],
        }
        for t, s in ROWS
    ),
    "first.bio": conll("{tag}\t{word}\n"),
    "nested.tsv": conll("{n}\t{word}\t{tag}\tO\n"),
    "kaggle.csv": "Sentence #,Word,Tag\n"
    + "".join(
        f'{f"Sentence: {n}" * (not place)},"{word}",{tag}\n'
        for n, row in enumerate(ROWS)
        for place, (word, tag) in enumerate(zip(*as_words(*row), strict=True))
    ),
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


def spans_in(path, **reading):
    listing = audited("tagging", path, **reading).listing
    return [(listing.texts[entry.file], listing.spans_of(entry)) for entry in listing.entries]


def test_label_studio_quotes_a_line_break_within_a_span(tmp_path):
    rows = [(f"{n} by Ada\nLovelace", [(5, 17, "person")]) for n in range(9)]
    tasks = json.dumps([label_studio(*row) for row in rows]).replace('"Ada\\n', '"Ada\\\\n')
    assert "\\\\n" in tasks
    assert spans_in(write(tmp_path / "a.json", tasks)) == rows


def test_brat_keeps_the_spans_beside_each_text(tmp_path):
    for number, (text, spans) in enumerate(ROWS):
        write(tmp_path / f"{number:02}.txt", text)
        write(
            tmp_path / f"{number:02}.ann",
            "".join(f"T1\t{n} {a} {b}\t{text[a:b]}\n" for a, b, n in spans),
        )
    assert recognised_task(tmp_path, None) == "tagging"
    assert spans_in(tmp_path) == ROWS


@pytest.mark.parametrize(
    "text",
    ["I need my refund", "E-mail me a copy", "Which is plan B", "I paid twice\nI want it back"],
)
def test_class_folders_of_texts_with_words_that_look_like_tags_are_texts(tmp_path, text):
    for name, number in product(["refund", "statement"], range(4)):
        write(tmp_path / name / f"{number}.txt", text if number else "Where is my card?")
    assert recognised_task(tmp_path, None) == "text"


def test_spans_that_cut_words_are_refused_unless_they_are_meant_to(tmp_path):
    file = write(
        tmp_path / "a.jsonl",
        json_lines({"text": f"unkind {n}", "label": [[0, 2, "prefix"]]} for n in range(9)),
    )
    with pytest.raises(UserError, match=r"9 spans cut a word.*--layout spans"):
        spans_in(file)
    assert spans_in(file, layout="spans")[0] == ("unkind 0", [(0, 2, "prefix")])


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


@pytest.mark.slow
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
