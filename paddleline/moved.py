"""Keeps the import paths of earlier releases working.

An old module looks for a name in each of its new homes, which are imported only when needed.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

_TASK = "tasks.classification"
_RELEASED = f"{_TASK}.released"  # for names whose arguments or meaning have changed

# From an old module to where its names are now, all within `paddleline`. The first home wins.
MOVED: dict[str, tuple[str, ...]] = {
    "cli.import_config": (f"{_TASK}.commands.import_config",),
    "cli.models": (f"{_TASK}.commands.models",),
    "cli.predict": (f"{_RELEASED}.files", f"{_TASK}.commands.retrieval"),
    "cli.speed": (f"{_TASK}.commands.speed",),
    "compress.budget": ("compress.prune.budget",),
    "compress.calibration": ("compress.quantize.calibration", f"{_RELEASED}.data"),
    "compress.channels": ("compress.prune.channels",),
    "compress.fragility": ("compress.quantize.fragility",),
    "compress.importance": ("compress.prune.importance",),
    "compress.int8": ("compress.quantize.int8",),
    "compress.onnx_rewrites": ("compress.quantize.onnx_rewrites", "compress.quantize.equalization"),
    "compress.pact": ("compress.quantize.pact",),
    "compress.profile": ("compress.prune.profile",),
    "compress.profiling": ("compress.prune.profiling",),
    "compress.pruning": ("compress.prune.pruning",),
    "compress.quantization": ("compress.quantize.guard",),
    "compress.recovery": ("compress.prune.recovery", "training.recipe"),
    "compress.refit": ("compress.prune.refit",),
    "compress.rounding": ("compress.quantize.rounding",),
    "compress.search": ("compress.prune.search",),
    "compress.surgery": ("compress.prune.pruner", f"{_RELEASED}.training"),
    "config.augment": ("vision.images.augment_params",),
    "config.benchmark": ("measure.params",),
    "config.export": ("deploy.params",),
    "config.fit": (f"{_TASK}.model.params", "training.params", "kernels.params"),
    "config.losses": (f"{_TASK}.model.loss_params",),
    "config.paddleclas": (f"{_TASK}.paddleclas",),
    "config.paddleclas.arch": (f"{_TASK}.paddleclas.arch",),
    "config.paddleclas.data": (f"{_TASK}.paddleclas.data",),
    "config.paddleclas.importer": (f"{_TASK}.paddleclas.importer",),
    "config.paddleclas.node": (f"{_TASK}.paddleclas.node",),
    "config.paddleclas.optimizer": (f"{_TASK}.paddleclas.optimizer",),
    "config.paddleclas.transforms": (f"{_TASK}.paddleclas.transforms",),
    "config.params": (
        "workspace.params",
        "workspace.documents",
        "workspace.faults",
        f"{_RELEASED}.data",
    ),
    "config.prepare": ("labels.params", f"{_TASK}.labels.params"),
    "config.preprocess": ("vision.images.params",),
    "config.profile": ("compress.prune.params",),
    "config.prune": ("compress.prune.params",),
    "config.quantize": ("compress.quantize.params",),
    "config.recipes": (f"{_TASK}.recipes", "workspace.recipes"),
    "config.report": ("search.goal",),
    "config.train": (f"{_TASK}.model.params",),
    "data.audit": (f"{_TASK}.labels.audit", "labels.audit"),
    "data.cache": (f"{_TASK}.data.info", "classes.data.targets", f"{_TASK}.data.split"),
    "data.class_folders": (f"{_RELEASED}.readers",),
    "data.class_names": (f"{_RELEASED}.readers", f"{_TASK}.labels.layouts.class_names"),
    "data.decode": ("vision.images.decode",),
    "data.duplicates": ("vision.labels.duplicates",),
    "data.filenames": ("sources.filenames", "vision.images.files"),
    "data.inspection": ("vision.labels.inspection", "labels.inspected"),
    "data.label_files": (f"{_RELEASED}.readers",),
    "data.label_table": (f"{_RELEASED}.readers", "vision.labels.tables.delimited"),
    "data.listing": ("labels.listing",),
    "data.loader": (f"{_RELEASED}.data",),
    "data.locate": (f"{_TASK}.labels.locate", "sources.source", "labels.tracking"),
    "data.manifest": ("sources.manifest",),
    "data.memo": ("sources.memo",),
    "data.mixing": ("vision.images.mixing",),
    "data.packing": ("sources.packing", "vision.images.stored_form", f"{_RELEASED}.data"),
    "data.parallel": ("sources.parallel",),
    "data.policies": ("vision.images.policies",),
    "data.resize": ("vision.images.resize",),
    "data.sources": (
        "vision.labels.source",
        "sources.source",
        "vision.images.decode",
        f"{_RELEASED}.data",
        "sources.archives",
    ),
    "data.splits": ("labels.splits",),
    "data.text": ("sources.text", f"{_RELEASED}.data"),
    "data.thumbnails": (
        "vision.images.thumbnails",
        "vision.labels.illustrations",
        f"{_RELEASED}.data",
    ),
    "data.transforms": ("vision.images.transforms",),
    "deploy.bundle": (f"{_TASK}.inference.part",),
    "deploy.formats.resize_graph": ("vision.images.resize_graph",),
    "deploy.gallery": (f"{_TASK}.commands.gallery",),
    "deploy.packing": (f"{_TASK}.inference.part", "deploy.agreement"),
    "deploy.pictures": ("vision.images.pictures", f"{_RELEASED}.files"),
    "deploy.runtime": ("models.runtime",),
    "deploy.runtimes": (f"{_RELEASED}.files",),
    "deploy.server": ("server",),
    "deploy.server.app": ("server.app",),
    "deploy.server.batching": ("server.batching", f"{_RELEASED}.files"),
    "deploy.server.gate": ("server.gate",),
    "deploy.server.inference_protocol": ("server.inference_protocol",),
    "deploy.server.metrics": ("server.metrics",),
    "measure.contender": ("measure.timed_variant",),
    "measure.report": (),
    "measure.report.activation_maps": (f"{_TASK}.report.activation_maps",),
    "measure.report.charts": ("report.charts",),
    "measure.report.errors": ("classes.report.errors", "report.reliability"),
    "measure.report.galleries": (f"{_TASK}.report.galleries",),
    "measure.report.outcomes": (f"{_TASK}.report.outcomes", "classes.report.outcomes"),
    "measure.report.page": ("report.page",),
    "measure.report.plots": ("report.plots", f"{_RELEASED}.data"),
    "measure.report.results": ("report.results",),
    "measure.scaling": ("training.scaling",),
    "measure.summary": ("report.summary",),
    "measure.training_speed": (f"{_TASK}.model.training_speed", "training.speed"),
    "measure.verdict": ("report.verdict", "report.evidence"),
    "models.catalog": ("vision.backbones.catalog", "models.own_code"),
    "models.classifier": (f"{_TASK}.model.classifier", "models.model"),
    "models.families": ("vision.backbones.families",),
    "models.families.blocks": ("vision.backbones.families.blocks",),
    "models.families.inception": ("vision.backbones.families.inception",),
    "models.families.mobile": ("vision.backbones.families.mobile",),
    "models.families.resnet": ("vision.backbones.families.resnet",),
    "models.families.sprint": ("vision.backbones.families.sprint",),
    "models.families.vgg": ("vision.backbones.families.vgg",),
    "models.families.vit": ("vision.backbones.families.vit",),
    "models.figures": (f"{_TASK}.commands.figures",),
    "models.info": (f"{_TASK}.data.info",),
    "models.networks": ("vision.backbones.networks", f"{_RELEASED}.training"),
    "models.pretrained": (f"{_TASK}.model.pretrained", "vision.backbones.starting"),
    "models.sizing": ("vision.backbones.sizing",),
    "models.translate": ("vision.backbones.translate",),
    "models.weight_files": ("vision.backbones.weight_files",),
    "stored": ("config.stored",),
    "tasks.classification": (f"{_RELEASED}.tasks", "classes.data.scores"),
    "tasks.multi_label": ("classes.data.info", f"{_RELEASED}.tasks", "classes.data.scores"),
    "tasks.registry": (f"{_RELEASED}.tasks",),
    "tasks.retrieval": (f"{_TASK}.metric.retrieval", f"{_RELEASED}.tasks", "classes.data.scores"),
    "tasks.task": (
        f"{_RELEASED}.tasks",
        "classes.inference.part",
        "data.tensors",
        "classes.data.targets",
        "classes.inference.calibration",
        "deploy.thresholds",
        "classes.data.scores",
        "classes.metric.per_class",
        "models.metric",
    ),
    "training.head": (f"{_TASK}.model.head", f"{_TASK}.model.features", "classes.model.ridge"),
    "training.layers": (f"{_TASK}.model.classifier",),
    "training.loop": (f"{_RELEASED}.training",),
    "training.losses": ("classes.model.losses",),
    "training.mimicry": (f"{_TASK}.model.feature_distillation",),
    "training.objective": (f"{_TASK}.model.objective",),
    "training.schedules": (f"{_TASK}.model.params",),
    "training.start": (f"{_TASK}.model.start",),
    "training.tasks": (f"{_TASK}.model.loss_terms", f"{_RELEASED}.training"),
    "training.team": ("training.process_group",),
    "workspace.advice": (f"{_TASK}.advice",),
    "workspace.mishaps": ("workspace.interruptions",),
}
RENAMED = {
    "Contender": "TimedVariant",
    "MAX_IMAGES": "MAX_SAMPLES",
    "Mimicry": "FeatureDistillation",
    "Surgeon": "Pruner",
    "Team": "ProcessGroup",
}


class _Finder(MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package, _, old = name.partition(".")
        if package != "paddleline" or old not in MOVED:
            return None
        spec = PathFinder.find_spec(name, path)
        if not spec or not spec.loader:  # a folder without code may be left of a package
            is_package = any(other.startswith(f"{old}.") for other in MOVED)
            spec = ModuleSpec(name, None, is_package=is_package)
        spec.loader = _Loader(spec.loader, MOVED[old])
        return spec


class _Loader(Loader):
    def __init__(self, present: Loader | None, homes: tuple[str, ...]) -> None:
        """`present` loads the module if it is still there, with some of its names."""
        self._present = present
        self._homes = [f"paddleline.{home}" for home in homes]

    def exec_module(self, module: ModuleType) -> None:
        if self._present:
            self._present.exec_module(module)
        vars(module)["__getattr__"] = lambda name: self._find(module.__name__, name)

    def _find(self, old: str, name: str) -> Any:
        if name == "__all__" and not self._present:
            homes = [vars(import_module(home)) for home in self._homes]
            return [known for names in homes for known in names if not known.startswith("_")]
        if not name.startswith("__"):
            for home in self._homes:
                names = vars(import_module(home))
                for candidate in (name, RENAMED.get(name, name)):
                    if candidate in names:
                        return names[candidate]
        raise AttributeError(f"module {old!r} has no attribute {name!r}")


def install() -> None:
    sys.meta_path.insert(0, _Finder())
