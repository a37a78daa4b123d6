"""A stand-in for kubeconform, which CI does not install. It replays what kubeconform 0.7.0 printed.

To record again, put the real program on PATH and run the tests with KGEN_RECORD_KUBECONFORM=1.
"""

import os
import shlex
import shutil

from tests.support import ROOT

RECORDED = ROOT / "tests" / "schemas" / "recorded"


def stand_in(monkeypatch, folder, script):
    """Put a shell script on PATH as kubeconform. Return the file where it notes its arguments."""
    program, arguments = folder / "bin" / "kubeconform", folder / "kubeconform-arguments"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\nprintf '%s\\n' \"$@\" > {shlex.quote(str(arguments))}\n{script}\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)
    return arguments


def replay(monkeypatch, folder, name):
    recording = shlex.quote(str(RECORDED / f"{name}.json"))
    script = f"cat {recording}; ! grep -q filename {recording}"
    if os.environ.get("KGEN_RECORD_KUBECONFORM"):
        real = shlex.quote(shutil.which("kubeconform"))
        without_paths = shlex.quote(r"""s|("filename": ")[^"]*/|\1|; s|file://[^']*/schemas/|schemas/|""")
        script = f'{real} "$@" | sed -E {without_paths} > {recording}; {script}'
    return stand_in(monkeypatch, folder, script)
