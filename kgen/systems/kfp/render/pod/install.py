"""Install packages under TMPDIR, then run a command that sees them. Arguments: PLAN COMMAND..."""

from __future__ import annotations

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path
from urllib.parse import unquote


def run(*command: str) -> None:
    status = subprocess.call(command)
    if status:
        sys.exit(status if status > 0 else 128 - status)


def overlay(folder: str) -> str:
    """A virtual environment over the image's packages: pip reuses those, needs no root, and changes none of them."""
    venv.create(folder, symlinks=True)
    lines = [f"import site; site.addsitedir({path!a})\n" for path in sys.path if path.endswith("-packages")]
    (next(Path(folder).glob("lib/*/site-packages")) / "image.pth").write_text("".join(lines))
    os.environ["PATH"] = folder + "/bin:" + os.environ.get("PATH", os.defpath)
    python = folder + "/bin/python"
    if not importlib.util.find_spec("pip"):
        run(python, "-m", "ensurepip")
    return python


def main(plan_text: str, *command: str) -> None:
    plan = json.loads(unquote(plan_text))
    os.environ.update(plan.get("env", {}))
    wanted = os.environ.get("TMPDIR")
    if wanted and os.path.abspath(wanted) != tempfile.gettempdir():
        print(f"kgen: cannot write to {wanted}, so packages go to {tempfile.gettempdir()}", file=sys.stderr)
    with tempfile.TemporaryDirectory(prefix="kgen-") as folder:
        pip = [overlay(folder), "-m", "pip", "install", "--no-cache-dir", "--disable-pip-version-check", "--no-input"]
        for call in plan["pip"]:
            options = call.pop("options", [])
            for kind, lines in call.items():
                # In a file, pip takes hashes, and fills in ${NAME} from the environment.
                Path(folder, kind).write_text("\n".join(lines), encoding="utf-8-sig")
                options.append(f"--{kind}={folder}/{kind}")
            run(*pip, "--progress-bar=off", *options)
        run(*command)


if __name__ == "__main__":
    main(*sys.argv[1:])
