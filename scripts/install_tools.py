"""Install the real programs that the tests run into .tools/, unless this machine has them.

Run by `make tools`. A program that cannot be had is no error here: its tests skip, and under CI they then fail.
"""

import asyncio
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.programs import TOOLS, locate

CONDA_FORGE = {
    "etcd": "etcd 3.4.*",
    "kube-apiserver": "kubernetes-server 1.34.*",
    "kube-scheduler": "kubernetes-server 1.34.*",
    "kube-controller-manager": "kubernetes-server 1.34.*",
    "argocd": "argocd-cli 3.4.*",
    "redis-server": "redis-server 8.*",
    "flux": "flux 2.8.*",
    "kubectl": "kubernetes-client 1.34.*",
    "kustomize": "kustomize 5.8.*",
    "helm": "kubernetes-helm 4.2.*",
    "actionlint": "actionlint 1.7.*",
}
REGISTRY = "docker-registry"


def with_rattler(spec, prefix):
    """Install with conda's own library, which pip can install, so that Python is all that a machine needs."""
    import rattler

    async def install():
        records = await rattler.solve(["conda-forge"], [spec], virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, prefix, show_progress=sys.stderr.isatty())

    asyncio.run(install())


def with_conda(spec, prefix):
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if not conda:
        raise FileNotFoundError("none of micromamba, mamba and conda is on PATH")
    shutil.rmtree(prefix, ignore_errors=True)
    subprocess.run([conda, "create", "-qy", "-p", prefix, "--override-channels", "-c", "conda-forge", spec], check=True)


def from_conda_forge(spec):
    """Give each package a prefix of its own, so that one which this platform lacks does not hold back the others."""
    prefix = TOOLS / spec.split()[0]
    try:
        with_rattler(spec, prefix)
    except Exception as error:  # rattler's errors have no common base
        print(f"py-rattler could not install {spec}: {error}", file=sys.stderr)
        with_conda(spec, prefix)
    return prefix / "bin"


def from_debian(package):
    """Unpack a Debian package, which needs no privileges and starts no service."""
    if not shutil.which("apt-get"):
        raise FileNotFoundError(f"it comes from Debian, and this {platform.system()} system has no apt-get")
    with tempfile.TemporaryDirectory() as scratch:
        download = ["apt-get", "-qq", "download", package]
        if subprocess.run(download, cwd=scratch, capture_output=True).returncode:
            # The system's package lists are missing or old, and only root may renew them: fetch lists of our own.
            lists = ["-o", f"Dir::State::Lists={scratch}", "-o", f"Dir::Cache={scratch}"]
            subprocess.run(["apt-get", "-qq", "update", *lists], check=True)
            subprocess.run([*download, *lists], cwd=scratch, check=True)
        [archive] = Path(scratch).glob("*.deb")
        subprocess.run(["dpkg", "-x", archive, TOOLS / package], check=True)
    return TOOLS / package / "usr" / "bin"


def install(program):
    folder = from_debian(program) if program == REGISTRY else from_conda_forge(CONDA_FORGE[program])
    (TOOLS / "bin").mkdir(exist_ok=True)
    link = TOOLS / "bin" / program
    link.unlink(missing_ok=True)
    link.symlink_to(".." / folder.relative_to(TOOLS) / program)


def main():
    missing = [program for program in [*CONDA_FORGE, REGISTRY] if not locate(program)]
    if "kube-apiserver" in missing:
        # Kubernetes supports a skew of only one minor version, so a new server brings its own client and controllers.
        missing += [
            program for program in ("kube-scheduler", "kube-controller-manager", "kubectl") if program not in missing
        ]
    for program in missing:
        print(f"Installing {program} into .tools/", flush=True)
        TOOLS.mkdir(exist_ok=True)
        try:
            install(program)
        except (OSError, subprocess.CalledProcessError) as error:
            print(f"{program} was not installed, so the tests that run it will skip: {error}", file=sys.stderr)


if __name__ == "__main__":
    main()
