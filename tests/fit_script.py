"""`fit_script.py CACHE OUT PARAMS_AS_JSON` trains in a process that a test can kill."""

import sys
from pathlib import Path

from paddle import nn

from paddleline.data.cache import open_cache
from paddleline.errors import exit_on_user_error
from paddleline.models.storage import save_model
from paddleline.tasks.classification.model.params import TrainParams
from paddleline.tasks.classification.model.start import starting_model
from paddleline.training.fit import fit


def without_batch_norm(classes):
    body = nn.Conv2D(3, 8, 3), nn.ReLU(), nn.Conv2D(8, 8, 3, 2), nn.ReLU(), nn.Flatten()
    return nn.Sequential(*body, nn.Linear(8 * 36, classes))


if __name__ == "__main__":
    data, params = open_cache(Path(sys.argv[1])), TrainParams.model_validate_json(sys.argv[3])
    model = starting_model(params, data.info)
    with exit_on_user_error():
        fit(model, data, params.fit, checkpoints=Path("checkpoints"))
    save_model(model, Path(sys.argv[2]))
