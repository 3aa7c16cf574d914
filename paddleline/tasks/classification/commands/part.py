"""What this task adds to the `paddleline` command. Each imports its work only when it is called."""

from paddleline.tasks.classification.commands.import_config import import_config
from paddleline.tasks.classification.commands.models import models
from paddleline.tasks.classification.commands.retrieval import index, search
from paddleline.tasks.classification.commands.speed import speed

PART = (models, import_config, index, search, speed)
