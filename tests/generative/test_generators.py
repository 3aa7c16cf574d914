"""Every family of generators, from files to an INT8 bundle."""

from functools import partial

import numpy as np
import pictured
import pytest
from learners import int8_bundle
from networks import same_weights
from samples import colour_dataset, relative_error

import paddleline
from paddleline.compress.prune.params import PruneParams
from paddleline.compress.prune.pruning import prune
from paddleline.compress.quantize.int8 import Quantizer
from paddleline.compress.quantize.pact import as_trainable
from paddleline.data.loader import Loader
from paddleline.kernels import onednn
from paddleline.kernels.accelerate import accelerated
from paddleline.models.cost import macs_by_weight
from paddleline.models.export import export_model
from paddleline.models.runtime import Runtime
from paddleline.models.storage import load_model, save_model
from paddleline.training.fit import fit
from paddleline.training.part import model_part
from paddleline.workspace.trial import Trial

two_domains = partial(pictured.domains, places=["trainA", "trainB"])
small_classes = partial(colour_dataset, size=(16, 16))
DATA = {
    "residual": pictured.noisy_pairs,
    "pix2pix": pictured.noisy_pairs,
    "cyclegan": two_domains,
    "stargan": partial(pictured.domains, places=pictured.TINTS, count=16),
    "attgan": pictured.celeba,
    "stgan": pictured.celeba,
    "dcgan": small_classes,
    "cgan": small_classes,
}


def trial_of(family, folder, **train):
    task = "generation" if DATA[family] is small_classes else "image_to_image"
    train = {"model": family, "model_options": {"width": 8}, "critic_width": 8} | train
    settings = {f"train.{key}": value for key, value in train.items()}
    if task == "image_to_image":
        settings |= {"preprocess.size": 32, "preprocess.overlap": 8, "train.crop": 32}
    settings["prepare.source"] = str(DATA[family](folder / "files"))
    return Trial.of(task, folder, settings)


def macs(model):
    return sum(macs_by_weight(model).values())


def distance(first, second):
    return np.abs(first - second).mean()


@pytest.mark.pipeline
@pytest.mark.parametrize("family", DATA)
def test_a_family_is_trained_pruned_quantized_and_exported(family, tmp_path):
    trial = trial_of(family, tmp_path, lr=5e-3, ema=0, keep="last", evaluate_every=9)
    data, model = trial.data, trial.new_run().model
    (inputs,) = data.val.sample_inputs(model.info.preprocessing, 4, 4)
    fit(model, data, trial.params)
    learned = model.infer(inputs)
    change = distance(learned, trial.start.infer(inputs))

    pruning = PruneParams(macs=0.7, multiple=2, images=8, epochs=3, lr=2e-3)
    save_model(prune(model, data, pruning, trial.params)[0], tmp_path / "pruned")
    smaller = load_model(tmp_path / "pruned")
    assert macs(smaller) <= 0.7 * macs(model)
    assert distance(smaller.infer(inputs), learned) < change

    bundle = int8_bundle(smaller, data, trial.params, tmp_path, least_kernels=1)
    assert distance(paddleline.load(bundle).runtime(inputs), smaller.infer(inputs)) < change / 4


@pytest.mark.skipif(onednn.library() is None, reason="this wheel has no oneDNN")
@pytest.mark.parametrize("family", DATA)
def test_a_family_runs_as_one_program_with_stock_paddles_gradients(family, tmp_path):
    trial = trial_of(family, tmp_path)
    batch = next(Loader(trial.data.train, trial.start.info.preprocessing, trial.params, 1).epoch(1))

    def gradient(kernels):
        model = trial.new_run().model
        objective = model_part(model.info.task).objective(model, trial.params, trial.data, None)
        with accelerated(model.network, kernels):
            sum(objective.losses(batch).values()).backward()
            programs = getattr(model.network.forward, "_programs", {})
        learned = [own for own in model.parameters() if not own.stop_gradient]
        return np.concatenate([own.grad.numpy().ravel() for own in learned]), programs

    (ours, programs), (stock, _) = gradient("fp32"), gradient("stock")
    assert programs and all(programs.values())
    assert relative_error(ours, stock) < 2e-3


@pytest.mark.parametrize(
    ("family", "loss"),
    [("cyclegan", "least_squares"), ("cgan", "hinge"), ("dcgan", "gradient_penalty")],
)
def test_an_interrupted_gan_resumes_to_the_same_weights(family, loss, tmp_path, capsys):
    trial = trial_of(family, tmp_path, gan_loss=loss, epochs=2, keep="last", evaluate_every=9)

    def trained(checkpoints, *callbacks):
        model = trial.new_run().model
        fit(model, trial.data, trial.params, callbacks, checkpoints=checkpoints)
        return model.weights()

    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        trained(tmp_path / "checkpoints", interrupt)
    resumed = trained(tmp_path / "checkpoints")
    assert "resuming after epoch 1" in capsys.readouterr().err
    assert same_weights(resumed, trained(None))
    assert not same_weights(resumed, trial.start.weights())


@pytest.mark.pipeline
def test_two_processes_train_a_gan_as_one_does(tmp_path):
    plain = {"optimizer": "momentum", "lr": 0.01, "head_lr": 0.01, "epochs": 1}
    trial = trial_of("stargan", tmp_path, **plain)  # which has no batch norm
    weights = []
    for processes in (1, 2):
        model = trial.new_run().model
        fit(model, trial.data, trial.params.model_copy(update={"processes": processes}))
        start = trial.start.weights()
        weights.append(np.concatenate([(v - start[k]).ravel() for k, v in model.weights().items()]))
    assert 0 < relative_error(*weights) < 1e-3


@pytest.mark.parametrize("family", ["cgan", "stargan"])
def test_the_graphs_that_int8_starts_from_and_trains_compute_what_the_model_does(family, tmp_path):
    model = trial_of(family, tmp_path).start
    random = np.random.default_rng(0)
    learned = {key: shape for key, shape in model.layout.items() if not key.endswith("._variance")}
    model.set_weights({key: random.normal(0, 0.2, learned[key]).astype("f4") for key in learned})
    inputs = model.info.preprocessing.example_inputs(3)
    expected = model.infer(inputs)
    quantizer = Quantizer(export_model(model, tmp_path / "float"), [inputs], tmp_path)
    nodes = quantizer.model.graph.node
    assert "ConvTranspose" not in {node.op_type for node in nodes}
    assert relative_error(Runtime(quantizer.model.SerializeToString(), 1)(inputs), expected) < 1e-4
    unrounded = as_trainable(model, quantizer, {}, [n.name for n in nodes], tmp_path / "graph.onnx")
    assert relative_error(unrounded.infer(inputs), expected) < 1e-4


def test_a_critic_learns_from_a_pretrained_backbone_and_leaves_it_as_it_is(tmp_path):
    trial = trial_of("stargan", tmp_path, critic_backbone="mobilenetv3_small_100")
    model, part = trial.start, model_part(trial.start.info.task)
    objective = part.objective(model, trial.params, trial.data, None)
    learning, frozen = objective.own, objective.networks()[-1]
    before = [[own.numpy() for own in layer.parameters()] for layer in (learning, frozen)]
    batch = next(Loader(trial.data.train, model.info.preprocessing, trial.params, 1).epoch(1))
    part.step_class(model, objective, trial.params)(*batch, 1e-3, 0, trial.params.batch_size)
    assert len(learning["critic"].heads) == 4
    assert not any(map(np.array_equal, before[0], learning.parameters()))
    assert all(map(np.array_equal, before[1], frozen.parameters()))
