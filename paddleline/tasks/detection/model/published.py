"""The PP-PicoDets that PaddleDetection has trained on COCO. It needs no Paddle."""

import os
from typing import NamedTuple
from urllib.request import Request, urlopen

FAMILY = "pp_picodet"
SITE = "https://paddledet.bj.bcebos.com/models"
TIMEOUT_SECONDS = 5


class Published(NamedTuple):
    file: str
    width: int
    depth: int

    @property
    def url(self) -> str:
        site = os.environ.get("PADDLELINE_PADDLEDETECTION_URL", SITE)
        return f"{site}/{self.file}_coco_lcnet.pdparams"


PUBLISHED = {
    f"{FAMILY}-PPLCNet_x0_35": Published("picodet_xs_416", 96, 2),
    f"{FAMILY}-PPLCNet_x0_75": Published("picodet_s_416", 96, 2),
    f"{FAMILY}-PPLCNet_x1_5": Published("picodet_m_416", 128, 4),
    f"{FAMILY}-PPLCNet_x2_0": Published("picodet_l_416", 160, 4),
}
USUAL = f"{FAMILY}-PPLCNet_x0_75"

COCO_CLASSES = [
    name.replace("_", " ")
    for name in """person bicycle car motorcycle airplane bus train truck boat traffic_light
    fire_hydrant stop_sign parking_meter bench bird cat dog horse sheep cow elephant bear zebra
    giraffe backpack umbrella handbag tie suitcase frisbee skis snowboard sports_ball kite
    baseball_bat baseball_glove skateboard surfboard tennis_racket bottle wine_glass cup fork knife
    spoon bowl banana apple sandwich orange broccoli carrot hot_dog pizza donut cake chair couch
    potted_plant bed dining_table toilet tv laptop mouse remote keyboard cell_phone microwave oven
    toaster sink refrigerator book clock vase scissors teddy_bear hair_drier toothbrush""".split()
]


def can_be_downloaded() -> bool:
    try:
        with urlopen(Request(PUBLISHED[USUAL].url, method="HEAD"), timeout=TIMEOUT_SECONDS):
            return True
    except OSError:
        return False
