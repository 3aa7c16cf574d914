from paddleline.tasks.sequences.data.part import Preprocessing
from paddleline.tasks.sequences.model.params import TrainParams

SECTIONS = {"preprocess": Preprocessing, "train": TrainParams}
