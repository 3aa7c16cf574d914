"""`fit_trial.py TASK OUT SETTINGS_AS_JSON` trains as a stage does, in a process of its own."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from paddleline.errors import exit_on_user_error
from paddleline.training.params import fit_params_of
from paddleline.training.recipe import write_recipe
from paddleline.training.whole_run import train_model
from paddleline.workspace.params import parse_params
from paddleline.workspace.template import default_params_with
from paddleline.workspace.trial import Trial, trial_settings

task, out, settings = sys.argv[1], Path(sys.argv[2]), json.loads(sys.argv[3])
with TemporaryDirectory(dir=".") as scratch, exit_on_user_error():
    trial = Trial.of(task, Path(scratch, "packed"), settings)
    own = trial_settings(task, Path(scratch, "again")) | settings
    params = parse_params(default_params_with(own))["train"]
    used = train_model(params, trial.data, out, Path(scratch, "curves"))
    write_recipe(fit_params_of(used, task), out)
