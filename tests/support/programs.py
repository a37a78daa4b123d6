"""Find the real programs that tests run."""

import os
import shutil
from pathlib import Path

from tests.support import ROOT, Unavailable

TOOLS = ROOT / ".tools"


def locate(name):
    """The program's path in KUBEBUILDER_ASSETS, the checkout's .tools/bin or PATH, or None."""
    folders = [os.environ.get("KUBEBUILDER_ASSETS"), str(TOOLS / "bin"), os.environ.get("PATH")]
    found = shutil.which(name, path=os.pathsep.join(filter(None, folders)))
    return str(Path(found).absolute()) if found else None


def find(name):
    """The program's path. Without the program, the calling test is skipped."""
    if found := locate(name):
        return found
    raise Unavailable(f"{name} is not in KUBEBUILDER_ASSETS, .tools/bin or PATH; `make tools` installs it")
