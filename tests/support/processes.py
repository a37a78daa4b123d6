"""Run a server on loopback for the length of a test."""

import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

from tests.support import programs

PATIENCE = 180  # seconds; only a failure waits this long


class Exited(RuntimeError):
    """A server ended while it was being waited for."""


def free_ports(count=1):
    """Distinct loopback ports that nothing listens on now."""
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def wait_for(condition, what, timeout=PATIENCE):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + timeout
    pause = 0.005
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(pause)
        pause = min(pause * 2, 0.2)
    return value


class Server:
    """A real program running in the background, with its output in `folder`/NAME.log."""

    def __init__(self, name, args, folder, env=None):
        self.name = name
        self.log = Path(folder) / f"{name}.log"
        command = [programs.find(name), *map(str, args)]
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=env)

    def wait_for(self, condition, what):
        """Poll as `wait_for` does, but fail at once, with the end of the log, if the program ends."""

        def check():
            if self.process.poll() is not None:
                raise Exited(f"{self.name} ended before {what}:\n{self.log.read_text(errors='replace')[-3000:]}")
            return condition()

        return wait_for(check, f"{what} (see {self.log})")

    def stop(self):
        """End the program at once: nothing that it holds is worth a graceful stop."""
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
