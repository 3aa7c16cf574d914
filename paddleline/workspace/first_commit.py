"""DVC's experiments start from a commit, so a new workspace gets one."""

import subprocess
from pathlib import Path

from paddleline.console import warn

_NAMELESS = ("-c", "user.name=Paddleline", "-c", "user.email=")


def first_commit(workspace: Path, paths: list[str]) -> None:
    """Of these paths alone, and only in a repository that has no commit."""

    def git(*arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(["git", *arguments], cwd=workspace, capture_output=True, text=True)

    if not git("rev-parse", "--verify", "HEAD").returncode:
        return
    listing = git("ls-files", "-z", "--others", "--exclude-standard", "--", *paths)
    files = listing.stdout.split("\0")[:-1]
    identity = _NAMELESS if git("var", "GIT_AUTHOR_IDENT").returncode else ()
    git("add", "--", *files)
    done = git(*identity, "commit", "--no-gpg-sign", "--message=Start a workspace", "--", *files)
    if done.returncode:
        warn(f"git made no first commit, which `dvc exp run` needs: {done.stderr.strip()}")
