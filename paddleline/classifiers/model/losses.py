"""Each loss as a mean over images. Targets are soft, so mixed images need nothing more."""

import math

import paddle
from paddle import Tensor
from paddle.nn import functional

from paddleline.training.batch_parts import batch_part


def cross_entropy(
    logits: Tensor, targets: Tensor, smoothing: float = 0, class_weights: Tensor | None = None
) -> Tensor:
    targets = smoothed(targets, smoothing, targets.shape[1])
    if class_weights is not None:
        targets = targets * class_weights
    return -(targets * functional.log_softmax(logits)).sum(1).mean()


def binary_cross_entropy(logits: Tensor, targets: Tensor, smoothing: float = 0) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, smoothed(targets, smoothing, 2))


def sigmoid_focal(logits: Tensor, targets: Tensor, alpha: float, gamma: float) -> Tensor:
    """Lin et al., 2017, summed over classes."""
    loss = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    miss = targets * functional.sigmoid(-logits) + (1 - targets) * functional.sigmoid(logits)
    balance = alpha * targets + (1 - alpha) * (1 - targets)
    return (balance * miss.clip(min=1e-12) ** gamma * loss).sum(1).mean()


def jensen_shannon(logits: Tensor, targets: Tensor) -> Tensor:
    ours = functional.softmax(logits)
    middle = (ours + targets) / 2
    return (_entropy(middle) - (_entropy(ours) + _entropy(targets)) / 2).mean()


def distillation(logits: Tensor, teacher: Tensor, temperature: float, symmetric: bool) -> Tensor:
    """Hinton et al., 2015. The temperature's square keeps the gradient's scale."""
    ours = functional.log_softmax(logits / temperature)
    theirs = functional.log_softmax(teacher / temperature)
    shares = (theirs.exp() - ours.exp()) / 2 if symmetric else theirs.exp()
    return temperature**2 * (shares * (theirs - ours)).sum(-1).mean()


def binary_distillation(
    logits: Tensor, teacher: Tensor, temperature: float, symmetric: bool
) -> Tensor:
    """Distil each class as a choice between two: it applies, or it does not."""
    ours = paddle.stack([logits, paddle.zeros_like(logits)], axis=-1)
    theirs = paddle.stack([teacher, paddle.zeros_like(teacher)], axis=-1)
    return distillation(ours, theirs, temperature, symmetric)


def similarity_distillation(
    embeddings: Tensor, teacher: Tensor, temperature: float, symmetric: bool
) -> Tensor:
    """Distil which images of the batch are alike. The two embeddings may differ in length."""
    embeddings, teacher = map(batch_part().all_rows, (embeddings, teacher))
    diagonal = 1e4 * paddle.eye(len(embeddings))  # masks each image's likeness to itself
    ours = 16 * cosines(embeddings, embeddings) - diagonal
    theirs = 16 * cosines(teacher, teacher) - diagonal
    return distillation(ours, theirs, temperature, symmetric)


def triplet(features: Tensor, classes: Tensor, margin: float, normalize: bool) -> Tensor:
    """Each image's farthest match against its nearest other class (Hermans et al., 2017)."""
    features, classes = map(batch_part().all_rows, (features, classes))
    if normalize:
        features = functional.normalize(features)
    lengths = features.square().sum(1, keepdim=True)
    distances = (lengths + lengths.T - 2 * features @ features.T).clip(min=1e-12).sqrt()
    same = (classes[:, None] == classes[None]).astype("float32")
    farthest = (distances * same).amax(1)
    nearest = (distances + 1e9 * same).amin(1)
    return functional.relu(farthest - nearest + margin).mean()


def center(features: Tensor, centers: Tensor, targets: Tensor) -> Tensor:
    """The squared distance to a learned centre of the class (Wen et al., 2016)."""
    return (features - targets @ centers).square().sum(1).mean()


def arcface_logits(similarity: Tensor, targets: Tensor, margin: float, scale: float) -> Tensor:
    """Adds `margin` to the angle to the own class (Deng et al., 2018)."""
    sine = (1 - similarity.square()).clip(min=1e-6).sqrt()
    widened = similarity * math.cos(margin) - sine * math.sin(margin)
    # Past a half turn the cosine would rise again, so a fixed penalty takes over.
    penalized = similarity - margin * math.sin(margin)
    own = paddle.where(similarity > -math.cos(margin), widened, penalized)
    return scale * (targets * own + (1 - targets) * similarity)


def circle_logits(similarity: Tensor, targets: Tensor, margin: float, scale: float) -> Tensor:
    """Weighs each similarity by how far it is from its optimum (Sun et al., 2020)."""
    own = functional.relu(1 + margin - similarity.detach()) * (similarity - 1 + margin)
    others = functional.relu(similarity.detach() + margin) * (similarity - margin)
    return scale * (targets * own + (1 - targets) * others)


def cosines(rows: Tensor, others: Tensor) -> Tensor:
    return functional.normalize(rows) @ functional.normalize(others).T


def smoothed(targets: Tensor, smoothing: float, choices: int) -> Tensor:
    return (1 - smoothing) * targets + smoothing / choices


def _entropy(shares: Tensor) -> Tensor:
    return -(shares * shares.clip(min=1e-30).log()).sum(1)
