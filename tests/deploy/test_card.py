"""The model card names the weights that a model started from, and their licence."""

import pytest
from answers import STORED

from paddleline.deploy.bundle import open_bundle
from paddleline.deploy.card import model_card


@pytest.mark.parametrize(
    ("weights", "terms"),
    [
        ("timm/resnet18.a1_in1k@491b427", "is Apache-2.0"),
        ("FacebookAI/roberta-base@e2da8e2", "is MIT"),
        ("ResNet18_vd_pretrained.pdparams@0a", "is Apache-2.0"),
        ("timm/convnextv2_tiny.fcmae@0a", "does not know their licence"),
    ],
)
def test_a_licence_is_stated_only_where_it_is_known(weights, terms):
    bundle = open_bundle(STORED / "classification/bundle")
    model = bundle.model.model_copy(update={"pretrained": weights})
    card = model_card(bundle.model_copy(update={"model": model}))
    assert f"`{weights}`" in card
    assert terms in card
