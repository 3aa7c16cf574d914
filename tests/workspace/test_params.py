import copy
import re
from contextlib import suppress

import pytest
from imports import ROOT
from samples import write

from paddleline.cli.reading import parse_flags
from paddleline.config.tasks import load_part, task_folders
from paddleline.errors import UserError
from paddleline.models.metric import Metric
from paddleline.tasks.classification.paddleclas.importer import import_settings
from paddleline.tasks.classification.recipes import RECIPES
from paddleline.workspace.documents import as_text, read_document
from paddleline.workspace.params import has_key, load_params, parse_params, sections_of
from paddleline.workspace.recipes import apply_settings, flattened, parse_settings, reset_settings
from paddleline.workspace.template import default_params_with

SECTIONS = sections_of("classification")
FILE = ROOT / "params.yaml"
TEXT = FILE.read_text()


def with_settings(*assignments, **settings):
    document = read_document(FILE)
    apply_settings(document, parse_settings(assignments) | settings)
    return parse_params(document)


def test_the_checkouts_params_are_those_of_a_new_workspace():
    assert as_text(default_params_with({})) == TEXT
    adapting = {"train": SECTIONS["train"](adapt=["batch_size", "lr", "epochs", "amp"])}
    assert load_params(FILE) == {name: schema() for name, schema in SECTIONS.items()} | adapting


@pytest.mark.parametrize("task", task_folders())
def test_a_new_file_has_all_that_dvc_reads_and_explains_its_main_settings(task):
    document = default_params_with({"prepare.task": task})
    graph = (ROOT / "dvc.yaml").read_text().replace("${key}", "").replace("${item}", "")
    named = re.findall(r"(?:=@|\$\{)([\w.]+)", graph)
    assert len(named) > 30
    assert [key for key in named if not has_key(document, key.split("."))] == []
    assert re.search(r"(?m)^  epochs: \d+ +# Passes over", as_text(document))
    assert "epsilon" not in document["train"]


def test_a_setting_in_an_inner_section_leaves_the_tasks_other_values_alone():
    document = default_params_with({"prepare.task": "detection"})
    apply_settings(document, {"train.augment.jitter.hue": 0.1})
    assert parse_params(document)["train"].augment.jitter.brightness == 0.25


@pytest.mark.parametrize("task", task_folders())
def test_a_task_states_no_default_twice(task):
    file = task_folders()[task] / "params.yaml"
    document = default_params_with({"prepare.task": task})
    for key, _ in flattened(read_document(file)) if file.exists() else ():
        without = copy.deepcopy(document)
        reset_settings(without, {}, [key])
        with suppress(UserError):  # it has no default
            assert parse_params(without) != parse_params(document), key


@pytest.mark.parametrize("name", RECIPES)
def test_every_recipe_is_valid(name):
    assert with_settings(**RECIPES[name]).keys() == SECTIONS.keys()


def test_scientific_notation_is_a_number():
    assert with_settings("train.lr=1e-3")["train"].lr == 0.001


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "  \n\n").encode(),
        f"---\n{TEXT}...\n".encode(),
        f"# 参数, réglages\n{TEXT}".encode(),
        TEXT.replace("ResNet8", "resnet8").replace("method: auto", "method: Auto").encode(),
        re.sub("(?m)^ +", lambda indent: indent[0] * 2, TEXT).encode(),
    ],
    ids=["CRLF", "BOM", "spacing", "markers", "comment", "letter case", "indent"],
)
def test_params_read_the_same_however_they_were_saved(tmp_path, saved):
    assert load_params(write(tmp_path / "params.yaml", saved)) == load_params(FILE)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("train.epoch=3", "train.epoch is not a setting. Did you mean train.epochs?"),
        ("trian.epochs=3", "trian is not a setting. Did you mean train?"),
        ("train.augment.flipp=1", "Did you mean train.augment.flip?"),
        ("train.epochs=many", "train.epochs is 'many', but should be a valid integer"),
        ("train.epochs=true", "train.epochs is True"),
        ("train.lr=.nan", "train.lr is nan"),
        ("prune.macs=50", "prune.macs is 50, but should be less than or equal to 1"),
        ("train.optimizer=adamww", "Did you mean adamw?"),
        ("train.model=ResNet51", "Did you mean ResNet50?"),
        ("train.model_options={stem: [{size: 3}]}", "stem.0.size needs another name"),
        ("preprocess.resize=8", "at least preprocess.size (28)"),
        ("train.augment.policy=rand-x9", "train.augment.policy is 'rand-x9'"),
        ("branches.export=[pruned]", "must list base"),
        ("branches.quantize=[base]", "lists pruned-int8 under export, but no branch makes it"),
        ("branches.prune.tiny=prune_tiny", "prune_tiny must be present"),
        ("branches.quantize=['a; rm b']", "branches.quantize.0"),
        ("train.losses.triplet.margn=1", "Did you mean train.losses.triplet.margin?"),
        ("train.processes=many", "train.processes is 'many'"),
        ("train.teacher.model=ResNet18", "nothing to teach"),
        ("train.schedule.kind=piecewise", "must have milestones"),
        ("prune.latency_ms=2", "set profile.models"),
        ("export.formats=[nccn]", "Did you mean ncnn?"),
        ("search.variants=[base]", "needs networks"),
        ("search.networks=[VGG11]", "has no weights on the Hugging Face hub"),
        ("search.finalists=[fast]", "so it is off"),
        ("report.max_drop=2", "must be a fraction"),
        ("report.min_recall={cat: 95}", "report.min_recall"),
        ("format_version=2", "upgrade"),
    ],
)
def test_a_fault_names_its_key_and_the_way_out(setting, message):
    with pytest.raises(UserError, match=re.escape(message)):
        with_settings(setting)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT.replace("  seed: 0", "  epochs: 9"), r"yaml:\d+: .*duplicate key"),
        (TEXT.replace("  epochs: 8", "\tepochs: 8"), r"params.yaml:\d+: not valid"),
        (TEXT.replace("  macs:", "  mac:"), r"params.yaml:\d+: prune.mac is not"),
        (TEXT.replace("labels: data/none", "labels:"), "write data/none"),
        (TEXT.replace("0.006", "!!python/object/apply:os.getpid []"), "train.lr"),
        ("", "must hold the sections"),
        ("#" * 2_000_000, "too large"),
    ],
    ids=range(7),
)
def test_a_broken_file_gets_a_message_with_the_place(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        load_params(write(tmp_path / "params.yaml", text))


LAUGHS = "".join(f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 10)}]\n" for i in range(1, 10))


@pytest.mark.parametrize("read", [load_params, lambda file: import_settings(file, 1)])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nseed: 2024-13-45", "2: 2024-13-45 is not a valid date"),
        ("a: 1\nseed: " + "9" * 5000, "2: 9+ is not a valid int"),
        ("a: 1\nb: " + "[" * 1000 + "]" * 1000, "2: the values are nested over 50 deep"),
        ("a0: &a0 1\n" + LAUGHS, "6: with its aliases written out"),
        ("a: 1\nb: &b [*b]", "2: an alias refers to the value that holds it"),
    ],
    ids=range(5),
)
def test_yaml_that_cannot_be_built_names_its_line(tmp_path, read, text, message):
    with pytest.raises(UserError, match=message):
        read(write(tmp_path / "params.yaml", text))


@pytest.mark.parametrize("task", task_folders())
def test_check_draws_the_splits_that_a_workspace_will(task):
    in_workspace = parse_params(default_params_with({"prepare.task": task}))["prepare"]
    assert parse_flags(task, {}).splits == in_workspace.splits


def test_a_tasks_part_of_the_wrong_class_is_named():
    with pytest.raises(UserError, match=r"data/part\.py: PART must be an instance of Metric"):
        load_part("text", "data", Metric)
