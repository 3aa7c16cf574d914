import copy
from contextlib import suppress

import pytest
import yaml
from ruamel.yaml import YAML
from samples import cached, colour_dataset, run, write

from paddleline.errors import UserError
from paddleline.models.storage import save_model
from paddleline.tasks.classification.labels import PART as LABELS
from paddleline.tasks.classification.model.params import TeacherParams
from paddleline.tasks.classification.model.start import starting_model, starting_teacher
from paddleline.tasks.classification.paddleclas.importer import import_settings
from paddleline.training.fit import fit
from paddleline.workspace.params import parse_params
from paddleline.workspace.template import default_params_with

CONFIG = yaml.safe_load("""
Global: {epochs: 20, output_dir: ./output/, use_dali: False, update_freq: 2}
AMP: {use_amp: True, level: O2}
Arch: {name: MobileNetV3_small_x1_0, class_num: 10, pretrained: True, use_ssld: True}
Loss:
  Train: [{CELoss: {weight: 0.5, epsilon: 0.1}}]
Optimizer:
  name: Momentum
  momentum: 0.8
  lr: {name: Piecewise, decay_epochs: [5, 10], values: [0.2, 0.02, 0.002], warmup_epoch: 2}
  regularizer: {name: L2, coeff: 2e-5}
DataLoader:
  Train:
    dataset:
      name: ImageNetDataset
      image_root: ./set/
      cls_label_path: ./set/train_list.txt
      transform_ops:
        - DecodeImage: {to_rgb: True}
        - RandCropImage: {size: 96}
        - RandFlipImage: {flip_code: 1}
        - NormalizeImage: &normalize {scale: 1.0/255.0, mean: [0.5, 0.4, 0.3], order: ''}
      batch_transform_ops:
        - OpSampler: {MixupOperator: {alpha: 0.2, prob: 0.3}, CutmixOperator: {prob: 0.5}}
    sampler: {name: DistributedBatchSampler, batch_size: 16, shuffle: True}
  Eval:
    dataset:
      name: ImageNetDataset
      image_root: ./set/
      cls_label_path: ./set/val_list.txt
      transform_ops:
        - ResizeImage: {resize_short: 110}
        - CropImage: {size: 96}
        - NormalizeImage: *normalize
Infer: {batch_size: 10}
Slim: {prune: {name: fpgm, pruned_ratio: 0.3}}
""")


def changed(folder, changes):
    config = copy.deepcopy(CONFIG)
    for dotted, value in changes.items():
        *parents, key = (int(word) if word.isdigit() else word for word in dotted.split("."))
        section = config
        for parent in parents:
            section = section[parent]
        section[key] = value
    return write(folder / "config.yaml", yaml.safe_dump(config, sort_keys=False))


def imported(file):
    return parse_params(default_params_with(import_settings(file, 1)[0]))


def test_the_command_prints_params_that_say_what_the_config_does(tmp_path):
    done = run("paddleline", "import-config", changed(tmp_path, {}), "--devices", 4)
    params = parse_params(YAML().load(done.stdout))
    train, rules = params["train"], params["preprocess"]
    assert "for 4 devices" in done.stdout.splitlines()[0]
    assert (train.batch_size, train.accumulate, train.epochs, train.amp) == (128, 2, 20, "fp16")
    assert (train.model, train.pretrained, train.use_ssld) == ("MobileNetV3_small_x1_0", True, True)
    assert (train.lr, train.momentum, train.weight_decay, train.warmup) == (0.2, 0.8, 2e-5, 0.1)
    assert (train.schedule.milestones, train.schedule.factors) == ((7, 12), (0.1, 0.01))
    assert (train.no_decay, train.label_smoothing) == (("norm",), 0.1)
    assert train.losses.cross_entropy.weight == 0.5
    augment = train.augment
    assert (augment.crop, augment.area, augment.flip) == ("random_resized", (0.08, 1), 0.5)
    assert (augment.mixup.chance, augment.mixup.alpha, augment.cutmix.chance) == (0.3, 0.2, 0.5)
    assert (rules.size, rules.resize, rules.backend, rules.mean) == (
        96,
        110,
        "opencv",
        (0.5, 0.4, 0.3),
    )
    assert (str(params["prepare"].source), params["prune"].macs) == ("set", 0.49)
    for key in ("Infer", "Global.output_dir", "Global.use_dali", "AMP.level"):
        assert f"warning: {key} is left out" in done.stderr


@pytest.mark.parametrize(
    ("key", "value", "named"),
    [
        ("Arch.name", "HRNet_W18_C", "Arch.name is HRNet_W18_C"),
        ("Arch.lr_mult_list", [0.1, 1], "Arch.lr_mult_list has no counterpart"),
        ("Loss.Train.0", {"SupConLoss": {}}, "Loss.Train.SupConLoss"),
        ("Optimizer.name", "Lamb", "Optimizer.name is 'Lamb'"),
        ("Optimizer.lr.by_epoch", True, "Optimizer.lr.by_epoch"),
        ("Optimizer.momentum", "__import__('os').getpid()", "momentum is .* not a number"),
        ("Optimizer.momentum", "9**9**9", "not a number"),
        ("Optimizer", [{"SGD": {}}], "Optimizer must be a section"),
        ("DataLoader.Train.dataset.transform_ops.2", {"GridMask": None}, "transform_ops.GridMask"),
        ("DataLoader.Train.dataset.transform_ops.2.RandFlipImage.flip_code", 0, "flip_code is 0"),
        ("DataLoader.Eval.dataset.transform_ops.1.CropImage.size", 64, "the same size"),
        ("Global.epochs", None, "Global.epochs is missing"),
        ("Something", 1, "Something has no counterpart"),
    ],
)
def test_what_would_change_the_training_is_refused_by_its_key(tmp_path, key, value, named):
    with pytest.raises(UserError, match=named):
        imported(changed(tmp_path, {key: value}))


def test_a_refusal_exits_1_and_prints_no_params(tmp_path):
    done = run("paddleline", "import-config", write(tmp_path / "a.yaml", "Global: ["), status=1)
    assert (done.stdout, "not valid YAML" in done.stderr) == ("", True)


def test_a_scale_other_than_255_goes_into_the_mean(tmp_path):
    key = "DataLoader.Train.dataset.transform_ops.3.NormalizeImage.scale"
    assert imported(changed(tmp_path, {key: "2/255"}))["preprocess"].mean == (0.25, 0.2, 0.15)


def test_lists_with_names_of_their_own_are_found(tmp_path):
    images = colour_dataset(tmp_path / "set/images", 4)
    changes = {}
    for split, name, rows in (("Train", "learn.txt", (0, 1, 2)), ("Eval", "score.txt", (3,))):
        lines = (f"{c}/{i}.jpg {label}\n" for label, c in enumerate(("red", "blue")) for i in rows)
        file = write(tmp_path / "set" / name, "".join(lines))
        changes[f"DataLoader.{split}.dataset.cls_label_path"] = str(file)
        changes[f"DataLoader.{split}.dataset.image_root"] = str(images)
    prepare = imported(changed(tmp_path, changes))["prepare"]
    assert LABELS.audit(prepare).as_json()["splits"] == {"train": 6, "val": 2}


def importable(shared):
    found = {}
    for file in sorted((shared / "paddleclas-configs").glob("*.yaml")):
        with suppress(UserError):
            found[file.stem] = imported(file)["train"]
    return found


def test_nearly_all_of_paddleclas_configs_import(shared):
    found = importable(shared)
    assert len(found) >= 48
    assert found["GoogLeNet"].auxiliary_weight == 0.3
    assert found["MobileNetV1_retrieval"].losses.arcface.margin == 0.15
    assert found["mv3_large_x1_0_distill_mv3_small_x1_0"].teacher.use_ssld


@pytest.mark.slow
@pytest.mark.parametrize("part", range(4))
def test_each_imported_config_takes_training_steps(shared, tmp_path, part):
    source = colour_dataset(tmp_path / "data", 5)
    caches = {size: cached(source, tmp_path / str(size), size=size) for size in (32, 75)}
    for name, params in list(importable(shared).items())[part::4]:
        data = caches[75 if params.model.startswith(("Inception", "GoogLeNet")) else 32]
        small = {"epochs": 1, "batch_size": 4, "lr": params.lr / 1000, "pretrained": None}
        params = params.model_copy(update=small)
        if params.teacher.model:  # in place of the published weights
            teacher = starting_model(
                params.model_copy(update={"model": params.teacher.model}), data.info
            )
            save_model(teacher, tmp_path / "teacher")
            params = params.model_copy(
                update={"teacher": TeacherParams(weights=tmp_path / "teacher")}
            )
        model, seen = starting_model(params, data.info), []
        before = next(iter(model.weights().values()))
        fit(model, data, params.fit, [seen.append], starting_teacher(params, model))
        assert len(seen) == 1, name
        assert (next(iter(model.weights().values())) != before).any(), name
