import os
import pickle
import subprocess
import tarfile
from pathlib import Path

import pytest
from hypothesis import settings
from samples import cached, colour_dataset

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
os.environ.setdefault("GLOG_minloglevel", "2")
os.environ["PADDLELINE_PADDLEDETECTION_URL"] = "file:///nowhere"  # so that `init` asks no server
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each command compiles the package again


def _from_environment(variable, meaning):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set. It names {meaning}.")
    return Path(os.environ[variable]).absolute()


@pytest.fixture(scope="session")
def shared():
    return _from_environment("PADDLELINE_TEST_DATA", "a folder of real image sets")


@pytest.fixture(scope="session")
def flowers(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    with tarfile.open(shared / "data" / "flowers.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "flowers"


@pytest.fixture(scope="session")
def colours(tmp_path_factory):
    """A packed data set that a model learns in a few steps."""
    folder = tmp_path_factory.mktemp("colours")
    return cached(colour_dataset(folder / "data"), folder / "cache")


@pytest.fixture(scope="session")
def bundle(colours, tmp_path_factory):
    """Of a briefly trained model, whose scores vary, with class names that must stay text."""
    from bundles import bundle_of
    from networks import model_for

    from paddleline.tasks.classification.model.params import FitParams
    from paddleline.training.fit import fit

    model = model_for(colours, classes=["=1+1", "<script>alert(1)</script>", "[red]猫"])
    fit(model, colours, FitParams(epochs=4, batch_size=8))
    formats = ["with_resize", "triton", "ort", "ncnn"]
    return bundle_of(
        model, colours, tmp_path_factory.mktemp("shipped"), precision=0.99, formats=formats
    )


@pytest.fixture(scope="session")
def onnxruntime_cpp():
    return _from_environment("PADDLELINE_ONNXRUNTIME_CPP", "where ONNX Runtime's C++ library is")


@pytest.fixture(scope="session")
def reference():
    """Calls a function of references.py in an interpreter that has PyTorch and timm."""
    python = _from_environment("PADDLELINE_REFERENCE_PYTHON", "a Python with torchvision and timm")
    script = Path(__file__).with_name("references.py")
    with subprocess.Popen([python, script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as peer:

        def call(function, *args):
            pickle.dump((function, args), peer.stdin)
            peer.stdin.flush()
            result = pickle.load(peer.stdout)
            assert not isinstance(result, Exception), result
            return result

        yield call
