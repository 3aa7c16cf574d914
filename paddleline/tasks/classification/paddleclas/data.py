"""DataLoader: where the images are, and how batches are drawn."""

import posixpath

from paddleline.sources.filenames import split_of_list
from paddleline.tasks.classification.paddleclas.node import Node, Settings
from paddleline.tasks.classification.paddleclas.transforms import import_transforms

# All of these read lines of a path and a label.
_DATASETS = dict.fromkeys(
    ["ImageNetDataset", "CommonDataset", "MultiLabelDataset", "LogoDataset", "VeriWild"]
)
_PK_SAMPLERS = {"PKSampler": "sample_per_id", "DistributedRandomIdentitySampler": "num_instances"}


def import_data(loaders: Node, parts: int) -> Settings:
    """`parts` is the number of the config's batches in one update: devices times accumulation."""
    training = loaders.child("Train")
    evaluation = loaders.child("Eval")
    is_retrieval = "Query" in evaluation
    if is_retrieval:
        evaluation.leave_out("each held-out image searches all the others", "Gallery")
        evaluation = evaluation.child("Query")
    for loader in (training, evaluation):
        loader.leave_out("the loader sizes itself", "loader")
    evaluation.leave_out("each held-out image is scored once", "sampler")
    train = training.child("dataset")
    val = evaluation.child("dataset")
    return {
        **_files(train, val, is_retrieval),
        **_sampler(training.child("sampler"), parts),
        **import_transforms(train, val),
    }


def _files(train: Node, val: Node, is_retrieval: bool) -> Settings:
    roots = {}
    lists = {}
    for split, node in {"train": train, "val": val}.items():
        if split == "train" or "name" in node:
            node.choice("name", _DATASETS)
            node.expect("label_ratio", False)
            node.leave_out("label files are read in any form", "delimiter", "relabel")
            roots[split] = posixpath.normpath(str(node.take("image_root")))
            lists[split] = posixpath.normpath(str(node.take("cls_label_path")))
    if is_retrieval and roots["val"] != roots["train"]:
        val.warn("image_root", "is left out: val and test are drawn from the training images")
        del roots["val"], lists["val"]
    source = posixpath.commonpath(roots.values()) or "."
    folder = posixpath.commonpath(map(posixpath.dirname, lists.values())) or "."
    names = {split: posixpath.relpath(path, folder) for split, path in lists.items()}
    if folder == source and all(split_of_list(n) and "/" not in n for n in names.values()):
        return {"prepare.source": source}  # they are found there by their names
    return {"prepare.source": source, "prepare.labels": folder, "prepare.lists": names}


def _sampler(node: Node, parts: int) -> Settings:
    per_class_key = node.choice("name", {"DistributedBatchSampler": "", **_PK_SAMPLERS})
    node.expect("shuffle", True)
    node.expect("sample_method", "id_avg_prob", "sample_avg_prob")
    node.leave_out("an epoch's last, partial batch is always skipped", "drop_last")
    settings: Settings = {"train.batch_size": node.number("batch_size") * parts}
    if per_class_key:
        settings |= {"train.sampler": "pk", "train.images_per_class": node.number(per_class_key)}
    return settings
