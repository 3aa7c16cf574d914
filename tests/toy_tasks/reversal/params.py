from paddleline.tasks.reversal.data import Preprocessing
from paddleline.tasks.reversal.model.params import TrainParams

SECTIONS = {"preprocess": Preprocessing, "train": TrainParams}
