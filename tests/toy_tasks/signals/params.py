from paddleline.tasks.signals.data import Preprocessing
from paddleline.tasks.signals.model.params import TrainParams

SECTIONS = {"preprocess": Preprocessing, "train": TrainParams}
