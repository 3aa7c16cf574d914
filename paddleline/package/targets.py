"""The files of a package, for each place where it may run."""

import json
import platform
import shutil
import subprocess
import tarfile
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import paddleline
from paddleline.config.tasks import OWN_TASKS, own_task_folders
from paddleline.deploy.bundle import CARD_FILE, SEEN_FILE, Bundle, open_bundle
from paddleline.deploy.card import render_markdown
from paddleline.deploy.part import inference_part
from paddleline.deploy.standalone import package_part, standalone_model
from paddleline.errors import UserError
from paddleline.models.info import BUNDLE_FILE, ONNX_FILE
from paddleline.models.runtime import RUNTIME
from paddleline.outputs import OutputFolder
from paddleline.package.excerpts import excerpts
from paddleline.package.pins import server_pins
from paddleline.server.page import page_html

Files = dict[str, bytes | str]

WEB_RUNTIME = "onnxruntime-web@1.31.1"
_WEB_FILES = ("ort.wasm.min.js", "ort-wasm-simd-threaded.mjs", "ort-wasm-simd-threaded.wasm")
_NOT_SERVED = ("paddle/", "mobile/", "triton/", "steps/", "model.fp16", "model_with_", SEEN_FILE)
_TEMPLATES = Path(__file__).with_name("templates")


def write_package(folder: Path, target: str, out: Path) -> None:
    bundle = open_bundle(folder)
    files = _TARGETS[target](folder, bundle)
    files[CARD_FILE] = _readme(target, folder, bundle)
    written = OutputFolder(out)
    for name in files:
        written.require_free(name)
    for name, content in files.items():
        written.write(name, content.encode() if isinstance(content, str) else content)


def _python(folder: Path, bundle: Bundle) -> Files:
    info, part = bundle.model, package_part(bundle.model.task)
    if not part.client:
        raise UserError(f"The task {info.task} has no Python package. Use --target docker.")
    script, modules = excerpts(part.client)
    libraries = "numpy", "onnxruntime", *part.libraries
    return {
        ONNX_FILE: _standalone(folder, bundle),
        **{name: own.SerializeToString() for name, own in part.further_graphs(info).items()},
        "predict.py": script,
        **modules,
        "requirements.txt": "".join(f"{name}=={version(name)}\n" for name in libraries),
    }


def _web(folder: Path, bundle: Bundle) -> Files:
    if not package_part(bundle.model.task).takes_photos:
        raise UserError(
            f"A web page runs models for images, and this one is for {bundle.model.task}. "
            "Use --target python or docker."
        )
    scripts = f'<script src="runtime/{_WEB_FILES[0]}"></script>\n<script src="predict.js"></script>'
    return {
        **_web_runtime(),
        ONNX_FILE: _standalone(folder, bundle),
        "index.html": page_html("image", scripts),
        "predict.js": (_TEMPLATES / "predict.js").read_bytes(),
    }


def _docker(folder: Path, bundle: Bundle) -> Files:
    served = [name for name in bundle.checksums if not name.startswith(_NOT_SERVED)]
    present = [name for name in served if (folder / name).exists() or name == ONNX_FILE]
    own_tasks = own_task_folders()
    files: Files = {
        "Dockerfile": _filled("Dockerfile", python=platform.python_version(), own_tasks=own_tasks),
        "requirements.txt": "".join(f"{pin}\n" for pin in server_pins(bundle)),
        f"bundle/{BUNDLE_FILE}": (folder / BUNDLE_FILE).read_bytes(),
        **{f"bundle/{name}": bundle.intact(folder, name).read_bytes() for name in present},
        **_sources(Path(paddleline.__file__).parent, "paddleline"),
    }
    for name, source in own_tasks.items():
        files |= _sources(source, f"{OWN_TASKS}/{name}")
    return files


_TARGETS: dict[str, Callable[[Path, Bundle], Files]] = {
    "python": _python,
    "docker": _docker,
    "web": _web,
}


def _standalone(folder: Path, bundle: Bundle) -> bytes:
    return bytes(standalone_model(bundle.intact(folder), bundle.model).SerializeToString())


def _sources(folder: Path, name: str) -> Files:
    files = (file for file in sorted(folder.rglob("*")) if file.is_file() and file.suffix != ".pyc")
    return {f"{name}/{file.relative_to(folder).as_posix()}": file.read_bytes() for file in files}


def _web_runtime() -> Files:
    """It lies beside the page, which then loads nothing from any other host."""
    npm = shutil.which("npm")
    if not npm:
        raise UserError(f"--target web needs npm, to download {WEB_RUNTIME}. Install Node.js.")
    with TemporaryDirectory() as scratch:
        command = [npm, "pack", "--json", "--prefer-offline", WEB_RUNTIME]
        done = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
        if done.returncode:
            raise UserError(f"npm could not download {WEB_RUNTIME}:\n{done.stderr.strip()}")
        with tarfile.open(Path(scratch, json.loads(done.stdout)[0]["filename"])) as archive:
            members = [f"package/dist/{name}" for name in _WEB_FILES]
            archive.extractall(scratch, map(archive.getmember, members), filter="data")
        return {f"runtime/{Path(own).name}": Path(scratch, own).read_bytes() for own in members}


def _readme(target: str, folder: Path, bundle: Bundle) -> str:
    """How to run it, and then what the model card says of the model itself."""
    info = bundle.model
    usage = _filled(
        f"{target}.md",
        example_file=inference_part(info.task).example_file,
        takes_photos=package_part(info.task).takes_photos,
        other_runtime=None if bundle.runtime == RUNTIME else bundle.runtime,
    )
    card = (folder / CARD_FILE).read_text("utf-8") if (folder / CARD_FILE).exists() else ""
    sections = card.split("\n## ")
    opening = sections[0].partition("\n```")[0]
    accuracy = [f"## {own}" for own in sections if own.startswith("Accuracy")]
    return "\n".join([opening, usage, *accuracy])


def _filled(template: str, **values: Any) -> str:
    return render_markdown(_TEMPLATES / template, **values)
