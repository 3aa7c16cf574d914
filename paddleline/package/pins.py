"""The exact versions of all that a bundle's server imports, as they are installed here."""

from importlib.metadata import PackageNotFoundError, distribution

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from paddleline.deploy.bundle import Bundle
from paddleline.deploy.part import inference_part
from paddleline.errors import UserError

_IN_THE_IMAGE = {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix"}


def server_pins(bundle: Bundle) -> list[str]:
    extras = [*inference_part(bundle.model.task).extras]
    extras += ["openvino"] * bundle.runtime.startswith("openvino")
    pins = {}
    pending = [("paddleline", extra) for extra in ("", *extras)]
    seen = set(pending)
    while pending:
        name, extra = pending.pop()
        try:
            installed = distribution(name)
        except PackageNotFoundError:
            raise UserError(f"The server needs {name}. Install it here, to pin it.") from None
        pins[name] = installed.version
        for needed in map(Requirement, installed.requires or ()):
            if not needed.marker or needed.marker.evaluate(_IN_THE_IMAGE | {"extra": extra}):
                own = {(str(canonicalize_name(needed.name)), e) for e in ("", *needed.extras)}
                pending += own - seen
                seen |= own
    return [f"{name}=={pins[name]}" for name in sorted(pins.keys() - {"paddleline"})]
