"""Independent answers from PyTorch and the libraries around it, served to the `reference` fixture.

It runs in an environment of its own, so the project does not depend on them.
"""

import pickle
import random
import sys
import traceback
from argparse import Namespace

import numpy as np
import timm
import torch
import torchvision
from PIL import Image
from pytorch_metric_learning import distances as metric_distances
from pytorch_metric_learning import losses as metric_losses
from pytorch_metric_learning import (
    miners,
    reducers,
)
from safetensors.torch import save_file
from timm.data import auto_augment
from timm.optim import RMSpropTF
from torch import distributions
from torch.nn import functional
from torch.optim.swa_utils import update_bn
from torchvision import ops, transforms
from torchvision.models.detection._utils import BoxCoder, Matcher
from transformers import AutoConfig, AutoModel, AutoModelForMaskedLM, AutoTokenizer

torch.set_num_threads(1)


def timm_logits(name, images, pretrained, save_to=None, measure=False):
    """Without `pretrained`, every tensor is random, batch norm's statistics too.

    Those let a deep network's signal fade, so `measure` takes them from the images instead.
    """
    torch.manual_seed(0)
    model = timm.create_model(name, pretrained=pretrained, num_classes=1000).eval()
    if not pretrained:
        for key, tensor in model.state_dict().items():
            if tensor.ndim == 1:
                positive = key.endswith(("weight", "running_var"))
                tensor.copy_(torch.rand_like(tensor) * 0.5 + (0.5 if positive else -0.25))
        if measure:
            update_bn([_normalized(images, *IMAGENET)], model)
        save_file(model.state_dict(), save_to)
    config = model.pretrained_cfg
    with torch.no_grad():
        return model(_normalized(images, config["mean"], config["std"])).numpy()


def timm_features_without(name, images, layers):
    model = timm.create_model(name, pretrained=True, num_classes=0).eval()
    for layer in layers:
        model.set_submodule(layer, torch.nn.Identity())
    with torch.no_grad():
        return model(_normalized(images, *IMAGENET)).numpy()


def saved_by_torch(library, name, images, file, form="state_dict", classes=1000):
    """Write a random network in one of the forms that users have. Return its logits."""
    torch.manual_seed(0)
    create = timm.create_model if library == "timm" else torchvision.models.get_model
    model = create(name, num_classes=classes)
    inputs = _normalized(images, *IMAGENET)
    for tensor in model.state_dict().values():
        if tensor.squeeze().ndim == 1 and tensor.is_floating_point():
            tensor.add_(torch.rand_like(tensor) * 0.2)
    update_bn([inputs], model)
    model.eval()
    weights = model.state_dict()
    if form == "checkpoint":
        wrapped = {f"module.{key}": tensor for key, tensor in weights.items()}
        torch.save({"epoch": 3, "args": Namespace(lr=0.1), "state_dict": wrapped}, file)
    elif form == "bfloat16":
        torch.save(model.bfloat16().to(memory_format=torch.channels_last).state_dict(), file)
        model.float()
    elif form == "whole":
        torch.save(model, file)
    elif form == "onnx":
        scoring = torch.nn.Sequential(model, torch.nn.Softmax(1)).eval()
        torch.onnx.export(scoring, inputs[:1], file, input_names=["images"], dynamo=False)
    else:
        torch.save(weights, file, _use_new_zipfile_serialization=form != "old")
    with torch.no_grad():
        return model(inputs).numpy()


def timms_classifier(name, rows, photos, folder):
    """Write some classes of a pretrained network as ONNX and .pth. Return logits for the photos."""
    model = timm.create_model(name, pretrained=True).eval()
    head = model.get_classifier()
    head.weight.data, head.bias.data = head.weight.data[rows], head.bias.data[rows]
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    inputs = torch.stack([transform(Image.open(photo).convert("RGB")) for photo in photos])
    torch.save(model.state_dict(), folder / "model.pth")
    torch.onnx.export(model, inputs[:1], folder / "model.onnx", dynamo=False)
    with torch.no_grad():
        return model(inputs).numpy()


def timm_feature_maps(name, pixels):
    """By stride, with its usual weights."""
    model = timm.create_model(name, pretrained=True, features_only=True).eval()
    with torch.no_grad():
        maps = [x.numpy() for x in model(torch.from_numpy(pixels))]
    return dict(zip(model.feature_info.reduction(), maps, strict=True))


def resize_and_crop(pixels, resize, size, interpolation):
    mode = transforms.InterpolationMode(interpolation)
    steps = transforms.Compose([transforms.Resize(resize, mode), transforms.CenterCrop(size)])
    return np.asarray(steps(Image.fromarray(pixels)))


def crop_boxes(shape, area, ratio, count):
    torch.manual_seed(0)
    image = torch.zeros(3, *shape)
    return [transforms.RandomResizedCrop.get_params(image, area, ratio) for _ in range(count)]


def adjust(name, pixels, amount):
    image = torch.from_numpy(pixels).permute(2, 0, 1)
    adjusted = getattr(transforms.functional, f"adjust_{name}")(image, amount)
    return adjusted.permute(1, 2, 0).numpy()


def timm_operation(name, pixels, magnitude, fill):
    """Its results for both signs, where the operation has one."""
    hparams = {"img_mean": fill, "interpolation": Image.Resampling.BILINEAR}
    operation = auto_augment.AugmentOp(name, prob=1, magnitude=magnitude, hparams=hparams)
    random.seed(0)
    return [np.asarray(operation(Image.fromarray(pixels))) for _ in range(12)]


def timm_autoaugment_policy():
    policy = auto_augment.auto_augment_policy_original({})
    return [[(op.name, op.prob, op.magnitude) for op in steps] for steps in policy]


def dinov2_features(images):
    model = AutoModel.from_pretrained("facebook/dinov2-small").eval()
    with torch.no_grad():
        return model(_normalized(images, *IMAGENET)).pooler_output.numpy()


def _normalized(images, mean, std):
    return transforms.Normalize(mean, std)(torch.from_numpy(images).permute(0, 3, 1, 2) / 255)


def _kl(logits, teacher):
    logs = (functional.log_softmax(x, -1) for x in (logits, teacher))
    return functional.kl_div(*logs, log_target=True, reduction="batchmean")


def _jensen_shannon(logits, targets):
    middle = ((logits.softmax(1) + targets) / 2).log()
    return (
        sum(
            functional.kl_div(middle, p, reduction="batchmean")
            for p in (logits.softmax(1), targets)
        )
        / 2
    )


def _bernoulli_kl(logits, teacher):
    ours, theirs = (distributions.Bernoulli(logits=x) for x in (logits, teacher))
    return distributions.kl_divergence(theirs, ours).mean()


def _triplet(features, classes, margin, normalize):
    distance = metric_distances.LpDistance(normalize_embeddings=normalize)
    loss = metric_losses.TripletMarginLoss(
        margin, distance=distance, reducer=reducers.MeanReducer()
    )
    return loss(features, classes, miners.BatchHardMiner(distance=distance)(features, classes))


def _arcface(features, classes, vectors, margin, scale):
    loss = metric_losses.ArcFaceLoss(*vectors.shape, margin=np.degrees(margin), scale=scale)
    loss.W.data = vectors.T
    return loss(features, classes)


def _circle(features, classes, vectors, margin, scale):
    loss = metric_losses.CircleLoss(margin, scale, reducer=reducers.MeanReducer())
    return loss(features, classes, ref_emb=vectors, ref_labels=torch.arange(len(vectors)))


IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
LOSSES = {
    "cross_entropy": lambda x, y, smoothing, weight: functional.cross_entropy(
        x, y, weight, label_smoothing=smoothing
    ),
    "binary_cross_entropy": functional.binary_cross_entropy_with_logits,
    "sigmoid_focal": lambda x, y, alpha, gamma: (
        ops.sigmoid_focal_loss(x, y, alpha, gamma, "sum") / len(x)
    ),
    "jensen_shannon": _jensen_shannon,
    "distillation": lambda x, y, t, both: (
        t * t * ((_kl(x / t, y / t) + _kl(y / t, x / t)) / 2 if both else _kl(x / t, y / t))
    ),
    "binary_distillation": lambda x, y, t, _: t * t * _bernoulli_kl(x / t, y / t),
    "triplet": _triplet,
    "center": lambda x, centers, y: (
        functional.mse_loss(x, centers[y.argmax(1)], reduction="sum") / len(x)
    ),
    "arcface": _arcface,
    "circle": _circle,
}


def loss_and_gradient(name, first, *others):
    first = torch.tensor(first, requires_grad=True)
    loss = LOSSES[name](
        first, *(torch.tensor(x) if isinstance(x, np.ndarray) else x for x in others)
    )
    loss.backward()
    return loss.item(), first.grad.numpy()


def muon(weight, gradients, rates, options):
    """A convolution's weight after one step per gradient."""
    matrix = torch.tensor(weight).flatten(1).requires_grad_()
    optimizer = torch.optim.Muon([matrix], ns_steps=3, adjust_lr_fn="match_rms_adamw", **options)
    for gradient, rate in zip(gradients, rates, strict=True):
        matrix.grad, optimizer.param_groups[0]["lr"] = torch.tensor(gradient).flatten(1), rate
        optimizer.step()
    return matrix.detach().numpy().reshape(weight.shape)


def optimize(name, options, weights, gradients, rates, l1=0, clip=None, bias_rate=1):
    """A matrix and a bias after one step per gradient. Only the matrix decays."""
    matrix, bias = tensors = [torch.tensor(values, requires_grad=True) for values in weights]
    groups = [{"params": [matrix]}, {"params": [bias], "weight_decay": 0}]
    optimizer = (RMSpropTF if name == "RMSpropTF" else getattr(torch.optim, name))(
        groups, **options
    )
    for tensor in tensors if name == "RMSpropTF" else ():  # it would start its mean square at 1
        zeros = {key: torch.zeros_like(tensor) for key in ("square_avg", "momentum_buffer")}
        optimizer.state[tensor] = {"step": torch.zeros(()), **zeros}
    for step, rate in zip(gradients, rates, strict=True):
        matrix.grad, bias.grad = map(torch.tensor, step)
        optimizer.param_groups[0]["lr"], optimizer.param_groups[1]["lr"] = rate, rate * bias_rate
        if clip:
            torch.nn.utils.clip_grad_norm_(tensors, clip)
        matrix.grad += l1 * matrix.detach().sign()
        optimizer.step()
    return [tensor.detach().numpy() for tensor in tensors]


def rates(name, options, steps, rise):
    """A straight warm-up over `rise` steps, then the named scheduler."""
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=1)
    schedulers = torch.optim.lr_scheduler
    phases = [
        schedulers.LinearLR(optimizer, 1 / rise, total_iters=rise - 1),
        getattr(schedulers, name)(optimizer, **options),
    ]
    schedule = schedulers.SequentialLR(optimizer, phases, [rise])
    seen = []
    for _ in range(steps):
        seen.append(optimizer.param_groups[0]["lr"])
        optimizer.step()
        schedule.step()
    return seen


def _tensors(*arrays):
    return map(torch.tensor, arrays)


def _distribution_focal(logits, distances):
    low = distances.long()
    left, right = (
        functional.cross_entropy(logits.movedim(-1, 1), bins, reduction="none")
        for bins in (low, low + 1)
    )
    return (left * (low + 1 - distances) + right * (distances - low)).mean(-1)


def detection_loss(name, values, targets):
    values = torch.tensor(values, requires_grad=True)
    loss = {
        "focal": ops.sigmoid_focal_loss,
        "generalized_iou": ops.generalized_box_iou_loss,
        "smooth_l1": lambda a, b: functional.smooth_l1_loss(a, b, reduction="none", beta=1 / 9).sum(
            1
        ),
        "distribution_focal": _distribution_focal,
    }[name](values, torch.tensor(targets))
    loss.sum().backward()
    return loss.detach().numpy(), values.grad.numpy()


def pixel_loss(name, values, classes, weights):
    logits, classes, weights = _tensors(values, classes, weights)
    chances, present = logits.requires_grad_().softmax(1), classes.unique()
    entropy = torch.nn.functional.cross_entropy
    if name == "dice":
        masks = [(chances[:, id_], classes == id_) for id_ in present]
        loss = sum(1 - 2 * (p * t).sum() / (p.sum() + t.sum()) for p, t in masks) / len(present)
    elif name == "lovasz":
        loss = sum(_lovasz_extension(chances[:, id_], classes == id_) for id_ in present) / len(
            present
        )
    else:
        count = len(classes) // (4 if name == "hardest" else 1)
        rows = entropy(logits, classes, reduction="none").topk(count).indices
        loss = entropy(logits[rows], classes[rows], weights)
    loss.backward()
    return loss.item(), logits.grad.numpy()


def _lovasz_extension(chances, truth):
    """By its definition: the Jaccard loss of the pixels past each level of error, integrated."""
    errors, order = (truth.float() - chances).abs().sort(descending=True)
    total = 0
    for count, (high, low) in enumerate(zip(errors, [*errors[1:], 0], strict=True), 1):
        total = total + (high - low) * count / (truth.sum() + (~truth[order[:count]]).sum())
    return total


def enlarged_argmax(logits, shape):
    enlarged = torch.nn.functional.interpolate(torch.tensor(logits)[None], shape, mode="bilinear")
    return enlarged[0].argmax(0).numpy()


def box_coding(boxes, anchors, offsets, weights):
    boxes, anchors, offsets = _tensors(boxes, anchors, offsets)
    coder = BoxCoder(weights)
    return coder.encode_single(boxes, anchors).numpy(), coder.decode_single(
        offsets, anchors
    ).numpy()


def matches(truth, anchors, low, high, rescue):
    return Matcher(high, low, rescue)(ops.box_iou(*_tensors(truth, anchors))).numpy()


def batched_nms(boxes, scores, classes, most_iou):
    return ops.batched_nms(*_tensors(boxes, scores, classes), most_iou).numpy()


def roi_align(maps, boxes, scale):
    return ops.roi_align(torch.tensor(maps), list(_tensors(*boxes)), 7, scale, 1, True).numpy()


def deformable(x, offsets, weight):
    x, offsets, weight = _tensors(x, offsets, weight)
    gates = 2 * offsets[:, 18:].sigmoid()
    return ops.deform_conv2d(x, offsets[:, :18], weight, None, 2, 1, mask=gates).numpy()


def random_encoder(model_type, folder, as_torch_file=False):
    """Write a small one, in which every tensor is random."""
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
    own = {
        "distilbert": {"hidden_dim": 48},
        "ernie": {"intermediate_size": 48, "use_task_id": True, "hidden_act": "relu"},
    }.get(model_type, {"intermediate_size": 48})
    config = AutoConfig.for_model(model_type, vocab_size=1200, **sizes, **own)
    model = AutoModelForMaskedLM.from_config(config)
    for tensor in model.parameters():
        tensor.data += 0.2 * torch.randn_like(tensor)
    model.save_pretrained(folder)
    if as_torch_file:
        torch.save(model.state_dict(), folder / "pytorch_model.bin")
        (folder / "model.safetensors").unlink()


def encoder_states(folder, inputs):
    model = AutoModel.from_pretrained(folder).eval()
    tensors = {name: torch.tensor(values) for name, values in inputs.items()}
    tensors["input_ids"][tensors["attention_mask"] == 0] = model.config.pad_token_id
    if model.config.model_type in ("distilbert", "mpnet"):
        del tensors["token_type_ids"]
    with torch.no_grad():
        return model(**tensors).last_hidden_state.numpy()


def token_ids(name, texts):
    return AutoTokenizer.from_pretrained(name)(texts)["input_ids"]


def span_f1(true_tags, given_tags):
    from seqeval.metrics import f1_score  # slow to import

    return float(f1_score(true_tags, given_tags))


def psnr_and_ssim(made, target):
    from skimage import metrics  # slow to import

    ssim = metrics.structural_similarity(made, target, channel_axis=2)
    return metrics.peak_signal_noise_ratio(target, made), ssim


def kid(made, real):
    from torchmetrics.image.kid import poly_mmd  # slow to import

    return float(poly_mmd(torch.tensor(real).double(), torch.tensor(made).double()))


def pooled_features(name, pixels):
    network = timm.create_model(name, pretrained=True, num_classes=0).eval()
    normalize = transforms.Normalize(network.default_cfg["mean"], network.default_cfg["std"])
    with torch.no_grad():
        return network(normalize(torch.tensor(pixels).permute(0, 3, 1, 2) / 255)).numpy()


def critics_penalty(weights, real, made, shares):
    """WGAN-GP's, for a PatchGAN with spectral norms of 2, and its first filters' gradient."""
    weights = [torch.tensor(own, requires_grad=True) for own in weights]
    x = between = torch.lerp(*map(torch.tensor, (real, made, shares[:, None, None, None])))
    between.requires_grad_()
    for filters, bias in zip(weights[::2], weights[1::2], strict=True):
        is_last = bias is weights[-1]
        normalized = 2 * filters / torch.linalg.matrix_norm(filters.flatten(1), 2)
        x = functional.conv2d(x, normalized, bias, 1 if is_last else 2, 1)
        x = x if is_last else functional.leaky_relu(x, 0.2)
    (slopes,) = torch.autograd.grad(x.flatten(1).mean(1).sum(), between, create_graph=True)
    penalty = 10 * (slopes.flatten(1).norm(dim=1) - 1).square().mean()
    return penalty.item(), torch.autograd.grad(penalty, weights[0])[0].numpy()


if __name__ == "__main__":
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    while sys.stdin.buffer.peek(1):
        function, args = pickle.load(sys.stdin.buffer)
        try:
            answer = globals()[function](*args)
        except Exception:
            answer = RuntimeError(traceback.format_exc())
        pickle.dump(answer, answers)
        answers.flush()
