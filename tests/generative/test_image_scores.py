"""The scores of made images, and the parts of a GAN, against independent references."""

import numpy as np
import paddle
import pictured
import pytest
from samples import picture, relative_error
from sklearn.linear_model import Ridge

from paddleline.generative import features, judge
from paddleline.generative.augment import augmented
from paddleline.generative.critic import Critic
from paddleline.generative.kid import SCALE, Groups, kid_terms
from paddleline.generative.losses import gradient_penalty
from paddleline.models.metric import metric_of
from paddleline.tasks.image_to_image.similarity import psnr, ssim


def normal(seed, *shape):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


@pytest.mark.parametrize(("size", "channels"), [((64, 48), 3), ((7, 31), 1), ((301, 200), 3)])
def test_psnr_and_ssim_equal_scikit_images(reference, size, channels):
    target = pictured.clean(0, size)[..., :channels].copy()
    for made in (pictured.noisy(target), target // 8 * 8, 255 - target):
        expected = reference("psnr_and_ssim", made, target)
        assert (psnr(made, target), ssim(made, target)) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("shift", [0, 0.1, 1])
def test_kid_equals_torchmetrics(reference, shift):
    made, real = normal(0, 90, 32) + shift, normal(1, 90, 32)
    assert kid_terms(made, real).mean() == pytest.approx(SCALE * reference("kid", made, real))


def test_kids_interval_is_as_wide_as_its_spread_over_new_draws():
    draws = [kid_terms(normal(n, 80, 16) + 0.5, normal(n + 1000, 80, 16)) for n in range(200)]
    stated = np.mean([own.std() / np.sqrt(len(own)) for own in draws])
    assert stated == pytest.approx(np.std([own.mean() for own in draws]), rel=0.2)


def test_kid_by_class_sees_images_of_the_wrong_class():
    classes = np.eye(2)[np.arange(200) % 2]
    real, made = normal(0, 200, 16) + classes[:, :1], normal(1, 200, 16) + classes[:, 1:]
    assert (
        20 * abs(kid_terms(made, real).mean())
        < kid_terms(made, real, Groups(*[classes] * 2)).mean()
    )


def test_the_features_are_timms(reference):
    pixels = np.stack([picture(n, (features.SIDE,) * 2) for n in range(3)])
    expected = reference("pooled_features", features.NETWORK.removeprefix("timm/"), pixels)
    assert relative_error(features.features(pixels, 256), expected) < 1e-4


def test_the_classifier_that_judges_an_image_has_not_learned_from_its_original():
    real, made = normal(0, 30, 40), normal(1, 30, 40)
    labels = 1.0 * (normal(2, 30, 2) > 0)
    x, z, y = real - real.mean(0), made - real.mean(0), labels - labels.mean(0)
    ridge = Ridge(judge.RIDGE * x.var(0).sum(), fit_intercept=False)
    expected = [
        ridge.fit(np.delete(x, row, 0), np.delete(y, row, 0)).predict([z[row] - x[row]])[0]
        for row in range(30)
    ]
    of_made, of_real = judge.judged(made, real, labels)
    assert relative_error(of_made - of_real, expected) < 1e-4


def test_a_generator_that_makes_one_image_of_each_class_has_collapsed():
    metric, classes = metric_of("generation"), np.arange(120) % 3
    real = normal(0, 120, 16) + 5 * classes[:, None]

    def flaw(spread):
        made = spread * normal(1, 120, 16) + 5 * classes[:, None]
        figures = metric.figures(
            metric.settled({"made": made, "real": real, "class": classes}), None
        )
        return metric.flaw(figures, figures)

    assert flaw(1) is None
    assert flaw(0.1) == "has collapsed: its images vary only 1% as much as real ones"


def test_spectral_norm_and_the_gradient_penalty_equal_pytorchs(reference):
    critic = Critic(3, 4, 2, spectral_norm=True, random=np.random.default_rng(0))
    for _ in range(300):
        critic.iterate()
    inputs = normal(0, 3, 3, 16, 16), normal(1, 3, 3, 16, 16), np.float32([0.1, 0.5, 0.8])
    weights = [own.numpy() for own in critic.parameters()]
    expected, gradient = reference("critics_penalty", weights, *inputs)
    penalty = gradient_penalty(
        lambda images: critic.plain_realness(images, None), *map(paddle.to_tensor, inputs)
    )
    penalty.backward()
    assert float(penalty) == pytest.approx(expected, rel=1e-4)
    assert relative_error(critic.parameters()[0].grad.numpy(), gradient) < 1e-3


def test_the_critics_augmentation_shifts_and_cuts_and_lets_gradients_through():
    images = paddle.to_tensor(normal(0, 1, 3, 16, 16), stop_gradient=False)
    chances = np.float32([[0.5, 0.5, 0.5, 1, 0.25, 0, 1, 0, 0, 0]])
    result = augmented(images, chances, ("colour", "shift", "cutout"))
    expected = np.zeros(images.shape, np.float32)
    expected[..., :-2, :-1] = images.numpy()[..., 2:, 1:]
    expected[..., :4, 13:] = 0
    assert relative_error(result.numpy(), expected) < 1e-6
    result.sum().backward()
    assert float(images.grad.sum()) == pytest.approx(np.count_nonzero(expected))
