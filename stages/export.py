"""Pack a model into a bundle, ready to ship, with its scores calibrated on val."""

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from paddleline.config.section import given
from paddleline.config.timings import Timings
from paddleline.data.cache import TIMED_FILES, BaseSplit, Cache, data_part, open_cache
from paddleline.data.tensors import Tensors
from paddleline.deploy.bundle import write_seen
from paddleline.deploy.drift import write_reference
from paddleline.deploy.packing import pack_bundle
from paddleline.deploy.params import ExportParams
from paddleline.deploy.part import inference_part
from paddleline.deploy.samples import as_files
from paddleline.measure.fastest import Graph, faster_runtimes
from paddleline.models.cpu_runtimes import allowed_runtimes, open_model
from paddleline.models.info import ONNX_FILE, BaseModelInfo, read_info
from paddleline.models.lineage import Step, read_lineage
from paddleline.models.optimism import read_optimism
from paddleline.quiet import quiet_imports
from paddleline.sources.unlabelled import new_samples


def run(
    params: ExportParams, model_dir: Path, cache_dir: Path, timings: Path, out: Path, step: Step
) -> None:
    info = read_info(model_dir)
    data = open_cache(cache_dir)
    data.val.optimism = read_optimism(model_dir)
    out.mkdir(parents=True, exist_ok=True)
    write_seen({"train": data.train, "val": data.val}, out)
    if (model_dir / ONNX_FILE).exists():  # INT8 or imported, so it is spared the import of Paddle
        for name in info.onnx_files:
            shutil.copyfile(model_dir / name, out / name)
    else:
        with quiet_imports():
            from paddleline.models.export import export_model
            from paddleline.models.storage import load_model
            from paddleline.training.devices import use_device

        use_device("cpu")  # Paddle would take a GPU, which another stage may have
        export_model(load_model(model_dir), out)
    if params.unsure:
        outsiders = (
            _outsiders(params.out_of_scope, info, data) if given(params.out_of_scope) else []
        )
        part = inference_part(info.task)
        info = part.with_scope(out / ONNX_FILE, info, data.train, outsiders, params.unsure)
    if not inference_part(info.task).takes_seeds:
        write_reference(out, info, data.train, data.val)
    own = step.model_copy(update={"data": data.identity()})
    faster = _faster(out, info, data.val, timings) if params.runtime == "auto" else []
    pack_bundle(out, info, data.val, params, model_dir, [*read_lineage(model_dir), own], faster)


def _outsiders(path: Path, info: BaseModelInfo, data: Cache) -> list[Tensors]:
    known = data.train.digests() | data.val.digests()
    part = data_part(info.task)
    encode = partial(part.example_of, rules=info.preprocessing)
    with as_files(path, info) as files:
        return list(new_samples(files, "export.out_of_scope", part.files, known, encode).values())


def _faster(bundle: Path, info: BaseModelInfo, val: BaseSplit, timings: Path) -> Sequence[str]:
    """As another device has timed the runtimes, or else as this machine does."""
    if given(timings):
        return allowed_runtimes(Timings.read(timings).runtimes[info.precision])
    files = [bundle / name for name in info.onnx_files]
    samples = val.sample_inputs(info.preprocessing, TIMED_FILES, 1)
    graph = Graph(partial(open_model, files=files, info=info), samples)
    return faster_runtimes([graph], allowed_runtimes("auto"), threads=1)
