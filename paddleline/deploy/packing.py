"""Makes a bundle of a folder that holds a model's ONNX file."""

from collections.abc import Sequence
from pathlib import Path

from paddleline.console import console, warn
from paddleline.data.cache import BaseSplit
from paddleline.data.tensors import Tensors, concatenate, sample_count, take
from paddleline.deploy import half, mobile, triton
from paddleline.deploy.bundle import CARD_FILE, Bundle, open_bundle
from paddleline.deploy.card import model_card
from paddleline.deploy.params import FLOAT_ONLY, ExportParams, Format
from paddleline.deploy.part import inference_part
from paddleline.deploy.runtimes import FP16_FILE, open_runtime, require_agreement
from paddleline.deploy.standalone import write_steps
from paddleline.errors import UserError
from paddleline.models.cpu_runtimes import allowed_runtimes, open_model
from paddleline.models.info import BaseModelInfo
from paddleline.models.lineage import Step
from paddleline.models.metric import Records, metric_of, split_records, within_drop
from paddleline.models.runtime import RUNTIME
from paddleline.threads import thread_limit

BATCH_SIZE = 16
SCORED_AT_ONCE = 1024
CHECKED_SAMPLES = 8
MOST_DROP = 0.5  # the points that a faster runtime may cost
_RUNNABLE_HERE = ("ort", "ncnn")


def pack_bundle(
    folder: Path,
    info: BaseModelInfo,
    val: BaseSplit,
    params: ExportParams,
    model_dir: Path,
    lineage: list[Step],
    faster: Sequence[str] = (),
) -> None:
    """`faster` are the runtimes that beat the portable one, the fastest first."""
    part = inference_part(info.task)
    rules = info.preprocessing
    files = [folder / name for name in info.onnx_files]
    runtime = open_model(RUNTIME, files, info, thread_limit())
    batch_size = rules.affordable(BATCH_SIZE)
    if part.is_calibrated:
        outputs = concatenate(map(runtime.run, val.evaluation_inputs(rules, batch_size)))
        outputs = val.as_if_unseen(outputs, range(len(val)))
        targets = val.targets(range(len(val)))
        info = part.calibrate(info, outputs, targets, params.precision)
        records = _records(outputs, targets, info)
    else:
        records = split_records(runtime.run, val, info, batch_size, range(len(val)))
    figures = _figures(records, info)
    portable = Bundle(model=info, val=figures, cross_validated=bool(val.optimism), lineage=lineage)
    bundle = _in_best_runtime(portable, files, val, params.runtime, faster)

    formats = _formats(params, info)
    (folder / CARD_FILE).write_text(model_card(bundle), encoding="utf-8")
    part.add_files(folder, info, formats, val)
    write_steps(folder, info)
    for name in formats:
        _write(name, folder, info, model_dir)
    if "fp16" in formats:
        _require_score(folder / FP16_FILE, portable, val)
    bundle.seal(folder)

    (inputs,) = val.sample_inputs(rules, CHECKED_SAMPLES, CHECKED_SAMPLES)
    # A decoder ranks, so rounding may reorder all but its first output, the sorted scores.
    steady = info.outputs[:1] if info.has_decoder else info.outputs
    expected = {key: values for key, values in runtime.run(inputs).items() if key in steady}
    for name in formats:
        if name in _RUNNABLE_HERE:
            other = open_runtime(name, folder, open_bundle(folder), threads=1)
            require_agreement(name, other.run(inputs), expected, info.precision)


def _in_best_runtime(
    portable: Bundle, files: list[Path], val: BaseSplit, setting: str, faster: Sequence[str]
) -> Bundle:
    """The one that is set, or else the fastest that keeps the score on val."""
    is_set = setting != "auto"
    for name in allowed_runtimes(setting) if is_set else faster:
        if name == RUNTIME:
            continue
        figures, loss = _scored(name, files, portable, val)
        if is_set or not loss:
            own = {"runtime": name, "val": figures, "portable_val": portable.val}
            return portable.model_copy(update=own)
        warn(f"{name} is faster, but it loses {loss} on val, so it is not used.")
    return portable


def _require_score(file: Path, portable: Bundle, val: BaseSplit) -> None:
    _, loss = _scored(RUNTIME, [file], portable, val)
    if loss:
        raise UserError(f"In fp16, the model loses {loss} on val. Remove fp16 from export.formats.")


def _scored(
    runtime: str, files: list[Path], portable: Bundle, val: BaseSplit
) -> tuple[dict[str, float], str | None]:
    """The figures on val and, if it is too much, their loss against the portable model's."""
    info = portable.model
    metric, batch_size = metric_of(info.task), info.preprocessing.affordable(BATCH_SIZE)
    run = open_model(runtime, files, info, thread_limit()).run
    figures = _figures(split_records(run, val, info, batch_size, range(len(val))), info)
    unit = metric.unit
    drop = unit.merit(portable.val[metric.name] - figures[metric.name])
    allowed = (MOST_DROP + 100 / len(val)) * unit.point  # a near tie may fall either way
    loss = None if within_drop(drop, allowed) else unit.difference(f"{unit.shown(drop):.1f}")
    return figures, loss


def _records(outputs: Tensors, targets: Tensors, info: BaseModelInfo) -> Records:
    metric = metric_of(info.task)
    starts = range(0, sample_count(outputs), SCORED_AT_ONCE)
    batches = (slice(start, start + SCORED_AT_ONCE) for start in starts)
    return concatenate(metric.records(take(outputs, b), take(targets, b), info) for b in batches)


def _figures(records: Records, info: BaseModelInfo) -> dict[str, float]:
    metric = metric_of(info.task)
    figures = metric.figures(metric.settled(records), info)
    scores = {name: value for name, value in figures.items() if isinstance(value, float)}
    return scores | {f"{info.preprocessing.noun}s": sample_count(records)}


def _formats(params: ExportParams, info: BaseModelInfo) -> list[Format]:
    wanted = dict.fromkeys(params.formats)
    if wanted and info.further_networks():
        raise UserError("export.formats must be empty: the others hold only one network.")
    skipped = [name for name in FLOAT_ONLY if name in wanted and info.precision != "fp32"]
    if skipped:
        console.print(f"{' and '.join(skipped)}: only float variants have this format")
    return [name for name in wanted if name not in skipped]


def _write(name: Format, folder: Path, info: BaseModelInfo, model_dir: Path) -> None:
    match name:
        case "triton":
            triton.write_repository(folder, info)
        case "fp16":
            half.write_fp16(folder)
        case "ort":
            mobile.write_ort(folder)
        case "ncnn":
            mobile.write_ncnn(folder, info)
        case "paddle_lite":
            mobile.write_paddle_lite(folder, model_dir)
