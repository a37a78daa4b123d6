"""Time kgen beside the tools that a team would use instead."""

import argparse
import os
import pkgutil
import platform
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks import fleet, sections
from benchmarks.measure import Failed
from tests.support import Unavailable

SECTIONS = [module.name for module in pkgutil.iter_modules(sections.__path__)]


def arguments():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"of {', '.join(SECTIONS)}; by default all")
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each command (default: 5)")
    parser.add_argument("--factor", type=float, default=1, help="scale the fleet; the targets are for 1")
    parser.add_argument("--write", type=Path, metavar="FOLDER", help="only write the fleet there, to profile it")
    args = parser.parse_args()
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"no section {min(unknown)}: choose from {', '.join(SECTIONS)}")
    if args.runs < 1 or args.factor <= 0:
        parser.error("--runs and --factor must be above zero")
    if args.write and args.write.exists():
        parser.error(f"{args.write} exists: name a new folder")
    return args


def run_section(name, size, runs):
    """Return whether the section could be measured."""
    section = import_module(f"{sections.__name__}.{name}")
    print(f"\n{name}: {section.__doc__}", flush=True)
    with tempfile.TemporaryDirectory(prefix="kgen-benchmark-") as folder:
        try:
            section.run(Path(folder), size, runs)
        except (Failed, Unavailable) as error:
            print(f"  not measured: {error}")
            return False
    return True


def main():
    args = arguments()
    size = fleet.Size().times(args.factor)
    if args.write:
        fleet.write(args.write, size)
        return
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores")
    print(f"Fleet: {size.services:,} services, {size.queues:,} queues, {size.pipelines:,} {size.steps}-step pipelines")
    print(f"Wall time: median (and range) of {args.runs} interleaved runs, after one to warm up")
    measured = [run_section(name, size, args.runs) for name in args.sections or SECTIONS]
    sys.exit(0 if all(measured) else 1)


if __name__ == "__main__":
    main()
