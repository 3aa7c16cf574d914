from time import perf_counter

from paddleline.tasks.sequences.data.part import ModelInfo
from paddleline.tasks.sequences.model.params import FitParams
from paddleline.tasks.sequences.model.part import Objective, SequenceModel

from paddleline.data.cache import Batch
from paddleline.data.loader import Loader
from paddleline.models.metric import score_split
from paddleline.models.runtime import Runtime
from paddleline.search.candidates.graphs import PRECISIONS, graph_file, write_graphs
from paddleline.search.candidates.part import SearchPart
from paddleline.training.step import TrainingStep

PARAMS = FitParams(batch_size=16)


def _untrained(network, rules, classes):
    info = ModelInfo(architecture=network, task="sequences", classes=classes, preprocessing=rules)
    model = SequenceModel(info)
    return model, TrainingStep(model, Objective(model, PARAMS, None), PARAMS)


class Search(SearchPart):
    def probe(self, network, data, sizes, count, out):
        """By one epoch of training."""
        scores = []
        for size in sizes:
            rules = data.info.preprocessing.at_size(size)
            model, step = _untrained(network, rules, data.info.classes)
            for number, batch in enumerate(Loader(data.train, rules, PARAMS, 1).epoch(1)):
                step(*batch, PARAMS.lr, number, PARAMS.batch_size)
            write_graphs(model, data.train.sample_inputs(rules, count, 16), out / str(size))
            for precision in PRECISIONS:
                runtime = Runtime(graph_file(out / str(size), precision), 1)
                score = score_split(runtime.run, data.train, model.info, 16)
                candidate = {"size": size, "precision": precision, "samples": len(data.train)}
                scores.append(candidate | {"metric": score, "score": score})
        return scores

    def graph(self, network_dir, precision, rules):
        return graph_file(network_dir / str(rules.size), precision).read_bytes()

    def training_speed(self, network, rules):
        _, step = _untrained(network, rules, list("0123456789"))
        inputs = rules.example_inputs(PARAMS.batch_size)
        batch = Batch(inputs, {"class": inputs["digits"][:, 0], "mean": inputs["mask"][:, :1]})
        started = perf_counter()
        step(*batch, PARAMS.lr, 0, PARAMS.batch_size)
        return PARAMS.batch_size / (perf_counter() - started)


PART = Search()
