from paddleline.tasks.classification.model.params import TrainParams
from paddleline.vision.images.params import Preprocessing

SECTIONS = {"preprocess": Preprocessing, "train": TrainParams}
