"""Bundles and servers for tests."""

import json
import shutil
import subprocess
from contextlib import contextmanager

from samples import environment

from paddleline.deploy.bundle import write_seen
from paddleline.deploy.drift import write_reference
from paddleline.deploy.packing import pack_bundle
from paddleline.deploy.params import ExportParams
from paddleline.models.export import export_model
from paddleline.models.storage import save_model


def bundle_of(model, data, folder, faster=(), has_drift=False, **params):
    save_model(model, folder / "model")
    export_model(model, folder / "bundle")
    write_seen({"train": data.train, "val": data.val}, folder / "bundle")
    if has_drift:
        write_reference(folder / "bundle", model.info, data.train, data.val)
    pack_bundle(
        folder / "bundle",
        model.info,
        data.val,
        ExportParams(**params),
        folder / "model",
        [],
        faster,
    )
    return folder / "bundle"


def with_changes(bundle, folder, rules=None, **changes):
    """A copy with other values in its description, and in that its preprocessing."""
    copy = shutil.copytree(bundle, folder / "changed")
    described = json.loads((copy / "bundle.json").read_text())
    described["model"] |= changes
    described["model"]["preprocessing"] |= rules or {}
    (copy / "bundle.json").write_text(json.dumps(described))
    return copy


@contextmanager
def served(bundle, *options, descriptors=None, **variables):
    """A server process on a free loopback port, with its address as `url`."""
    command = ["paddleline", "serve", bundle, "--port", "0", *map(str, options)]
    command = ["prlimit", f"--nofile={descriptors}"] * bool(descriptors) + command
    with subprocess.Popen(
        command, env=environment(**variables), stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            line = server.stderr.readline()
            assert line.startswith("Serving at http://127.0.0.1:"), line + server.stderr.read()
            server.url = line.split()[-1]
            yield server
        finally:
            server.kill()


def scores_of(answer):
    return {label["name"]: label["score"] for label in answer["labels"]}
