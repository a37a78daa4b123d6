"""Run tests in a network namespace of their own, which has nothing but loopback."""

import shutil
import socket
import struct
import subprocess
import sys

from tests.support import ROOT, Unavailable

_UNSHARE = ("unshare", "--map-root-user", "--net")
_GET_FLAGS, _SET_FLAGS, _UP = 0x8913, 0x8914, 1
_REQUEST = "16sH14x"


def run_pytest(*args):
    """The finished process. Where this machine cannot make such a namespace, the calling test is skipped."""
    if not shutil.which("unshare") or subprocess.run([*_UNSHARE, "true"], capture_output=True).returncode:
        raise Unavailable("this machine cannot make a network namespace with `unshare --map-root-user --net`")
    command = [*_UNSHARE, sys.executable, "-m", __name__, *map(str, args)]
    return subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")


def has_only_loopback():
    return [name for _, name in socket.if_nameindex() if _flags(name, _GET_FLAGS) & _UP] == ["lo"]


def _flags(interface, request, flags=0):
    import fcntl

    with socket.socket() as any_socket:
        answer = fcntl.ioctl(any_socket, request, struct.pack(_REQUEST, interface.encode(), flags))
    return struct.unpack(_REQUEST, answer)[1]


if __name__ == "__main__":
    import pytest

    _flags("lo", _SET_FLAGS, _flags("lo", _GET_FLAGS) | _UP)
    sys.exit(pytest.main(["-p", "no:cacheprovider", *sys.argv[1:]]))
