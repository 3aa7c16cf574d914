from paddleline.tasks.nodes.data import Preprocessing
from paddleline.tasks.nodes.model.params import TrainParams

SECTIONS = {"preprocess": Preprocessing, "train": TrainParams}
