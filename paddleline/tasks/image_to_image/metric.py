"""PSNR and SSIM where there are pairs, and else KID. The baseline is the unchanged input."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from PIL import Image

from paddleline.data.tensors import Tensors, concatenate, stack
from paddleline.generative.batches import multi_hot
from paddleline.generative.features import features
from paddleline.generative.judge import judged
from paddleline.generative.kid import Groups, kid_terms, variety_terms
from paddleline.generative.metric import ImageMetric, KidMetric
from paddleline.generative.pictures import as_pixels, decode_png, resized, with_channels
from paddleline.models.metric import Metric, Records, Unit
from paddleline.tasks.image_to_image import ATTRIBUTES, DOMAINS, PAIRED, PIX2PIX
from paddleline.tasks.image_to_image.data.part import TranslatorInfo
from paddleline.tasks.image_to_image.data.split import Truth
from paddleline.tasks.image_to_image.similarity import psnr, ssim
from paddleline.vision.images.decode import Pixels

UNCHANGED = "is no better than the unchanged input"
BLURRED = 1.25  # times base's KID. A blurrier image has the higher PSNR, so KID guards Pix2Pix.
LEAST_CHANGED = 0.5
COARSE = (8, 8)


def answered(
    outputs: Tensors, targets: Tensors, info: TranslatorInfo
) -> Iterator[tuple[Pixels, Truth]]:
    """Each made image with its truth: whole from a bundle, or one tile from the network."""
    rules = info.preprocessing
    for row, opened in enumerate(targets["truths"]):
        if "pictures" in outputs:
            made, truth = decode_png(outputs["pictures"][row]), opened(rules)
        else:
            made, truth = as_pixels(outputs["planes"][row]), opened(rules).middle_tile(rules)
        height, width = (rules.scale * side for side in truth.source.shape[:2])
        yield with_channels(made[:height, :width], rules.output_channels), truth


def unchanged(source: Pixels, like: Pixels) -> Pixels:
    """The input, at the size and with the channels of an answer. Enlarging it is bicubic."""
    if source.shape[:2] != like.shape[:2]:
        image = Image.fromarray(with_channels(source, 3))
        source = np.asarray(image.resize(like.shape[1::-1], Image.Resampling.BICUBIC))
    return with_channels(source, like.shape[2])


class Psnr(ImageMetric):
    name = "psnr"
    title = "PSNR"
    unit = Unit("dB", point=0.2)

    def records(self, outputs: Tensors, targets: Tensors, info: TranslatorInfo) -> Records:
        return stack([self._record(*pair, info) for pair in answered(outputs, targets, info)])

    def settled(self, records: Records, detailed: bool = True) -> Records:
        scores = {name: own for name, own in records.items() if name != "features"}
        if not detailed or "features" not in records or len(records["features"]) < 2:
            return scores
        made, real, given = records["features"].swapaxes(0, 1)
        kids = {"kid": kid_terms(made, real), "input_kid": kid_terms(given, real)}
        return scores | kids | {"variety": variety_terms(made, real)}

    def flaw(self, figures: dict[str, Any], base: dict[str, Any]) -> str | None:
        if "kid" not in figures:
            return UNCHANGED if figures["psnr"] <= figures["input_psnr"] else None
        if figures["kid"] > BLURRED * base["kid"] + KidMetric.unit.point:
            return (
                f"looks less real than base: its KID is {figures['kid']:.1f}, not {base['kid']:.1f}"
            )
        is_useless = figures["kid"] >= figures["input_kid"]
        return super().flaw(figures, base) or (UNCHANGED if is_useless else None)

    def _record(self, made: Pixels, truth: Truth, info: TranslatorInfo) -> dict[str, Any]:
        assert truth.target is not None
        target, given = with_channels(truth.target, made.shape[2]), unchanged(truth.source, made)
        record: dict[str, Any] = {"psnr": psnr(made, target), "input_psnr": psnr(given, target)}
        record |= {"ssim": ssim(made, target), "input_ssim": ssim(given, target)}
        if info.architecture == PIX2PIX:
            record["features"] = features([made, target, given], info.preprocessing.nominal_size)
        return record


class DomainKid(KidMetric):
    """Each image is compared with the real ones of the domain that it was sent to."""

    def records(self, outputs: Tensors, targets: Tensors, info: TranslatorInfo) -> Records:
        return concatenate(self._record(*pair, info) for pair in answered(outputs, targets, info))

    def settled(self, records: Records, detailed: bool = True) -> Records:
        made, real, groups = records["made"], records["real"], self.groups(records)
        kid = {"kid": kid_terms(made, real, groups)}
        if not detailed:
            return kid
        return kid | {
            "input_kid": kid_terms(real, real, groups),
            "variety": variety_terms(made, real, groups),
            **self.verdicts(records, *_judged(records)),
            "moved": records["moved"],
        }

    def groups(self, records: Records) -> Groups:
        return Groups(records["to"], records["has"])

    def verdicts(self, records: Records, of_made: np.ndarray, of_real: np.ndarray) -> Records:
        return {"changed": 1.0 * (of_made.argmax(1) == records["to"].argmax(1))}

    def flaw(self, figures: dict[str, Any], base: dict[str, Any]) -> str | None:
        return super().flaw(figures, base) or self.failure(figures)

    def failure(self, figures: dict[str, Any]) -> str | None:
        return UNCHANGED if figures["kid"] >= figures["input_kid"] else None

    def _record(self, made: Pixels, truth: Truth, info: TranslatorInfo) -> Records:
        rules, given = info.preprocessing, unchanged(truth.source, made)
        of_made, of_real = features([made, given], rules.nominal_size)
        return {
            "made": of_made[None],
            "real": of_real[None],
            "colours": np.stack([resized(own, COARSE).ravel() for own in (made, given)])[None],
            "has": multi_hot(truth.about["has"], rules.conditions)[None],
            "to": multi_hot([truth.about["to"]], rules.conditions)[None],
            "moved": np.array([cv2.norm(made, given, cv2.NORM_L1) / made.size]),
        }


class AttributeKid(DomainKid):
    """Each image has one attribute reversed, and is compared with real ones that are so."""

    def groups(self, records: Records) -> Groups:
        has, to = records["has"], records["to"]
        return Groups(np.hstack([to * (1 - has), to * has]), np.hstack([has, 1 - has]))

    def verdicts(self, records: Records, of_made: np.ndarray, of_real: np.ndarray) -> Records:
        is_named = records["to"] > 0
        changed = ((of_made > 0) != records["has"])[is_named]
        agreeing = (((of_made > 0) == (of_real > 0)) & ~is_named).sum(1)
        others = is_named.shape[1] - 1
        return {"changed": 1.0 * changed} | ({"kept": agreeing / others} if others else {})

    def failure(self, figures: dict[str, Any]) -> str | None:
        """Its input is a real image already, so KID cannot show that nothing has changed."""
        if figures["changed"] < LEAST_CHANGED:
            return f"changes the named attribute in only {figures['changed']:.0%} of the images"
        return None


def _judged(records: Records) -> tuple[np.ndarray, np.ndarray]:
    """Features alone say little of colour, so a thumbnail counts as much as they do."""
    made, real = records["colours"].swapaxes(0, 1).astype(np.float32)
    scale = np.sqrt(records["real"].var(0).sum() / (real.var(0).sum() or 1))
    made = np.hstack([records["made"], scale * made])
    return judged(made, np.hstack([records["real"], scale * real]), records["has"])


PART: dict[str, Metric] = {PAIRED: Psnr(), DOMAINS: DomainKid(), ATTRIBUTES: AttributeKid()}
