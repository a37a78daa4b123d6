"""Coverage-guided fuzzing of kgen's own parsers. It needs `pip install atheris`, and is not part of CI.

    python -m scripts.fuzz TARGET [CORPUS_FOLDER] -max_total_time=60

A target may refuse its input in its documented way. Any other exception, or a result that does not read back, is a
find: fix it, and add the input to that parser's tests.
"""

import ast
import sys
import warnings
from contextlib import suppress

import atheris

with atheris.instrument_imports(include=["kgen"]):
    from kgen.core import references
    from kgen.core.findings import Invalid, Location
    from kgen.core.quantity import Quantity
    from kgen.model.taints import parse_taint
    from kgen.model.types import parse_duration
    from kgen.output.emit import emit
    from kgen.source.parser import parse
    from kgen.source.scalars import as_kubectl, keep_text
    from kgen.systems.kfp.render.packages.requirements import Reader
    from kgen.systems.kfp.render.python.bundle import Bundle
    from kgen.systems.kfp.render.python.functions import PythonFile
    from kgen.systems.kfp.render.python.repository import Repository


def quantity(text):
    if (amount := Quantity.maybe(text)) is not None:
        assert Quantity.parse(str(amount)) == amount


def taint(text):
    with suppress(ValueError):
        fields = parse_taint(text)
        assert parse_taint("{key}={value}:{effect}".format(**fields)) == fields


def duration(text):
    try:
        seconds = parse_duration(text)
    except ValueError:
        return
    assert parse_duration(f"{seconds // 86400}d{seconds % 86400}s") == seconds


def reference(text):
    if parsed := references.maybe(text):
        assert references.parse(str(parsed)) == parsed


def requirements(text):
    def read(content):
        reader = Reader(lambda path, at: (path, content if path == "requirements.txt" else ""))
        reader.file("requirements.txt", Location("kgen.yaml"))
        return reader

    for requirement in read(text).requirements:
        again = read(str(requirement))
        assert not again.problems
        assert [str(each) for each in again.requirements] == [str(requirement)]


def source(text):
    try:
        file = PythonFile("steps.py", text.encode())
    except Invalid:
        return
    for name in file.definitions:
        file.function(name)
        top = "/nowhere"
        part = Bundle(Repository(top, lambda *_: file), f"{top}/steps.py", name, (), lambda _: False).main
        extracted = ast.parse(part.module.source(part.taken, part.run))
        assert name in {getattr(node, "name", None) for node in ast.walk(extracted)}


def yaml(text):
    for read_plain in (keep_text, as_kubectl):
        try:
            documents, _ = parse(text, "kgen.yaml", read_plain)
        except Invalid:
            return
    for document in documents:
        assert document.locate(("a", 0, "b")).line >= 1
        [again], _ = parse(emit([{"value": document.data}]), "out.yaml", as_kubectl)
        assert again.data == {"value": document.data}


TARGETS = {each.__name__: each for each in (quantity, taint, duration, reference, requirements, source, yaml)}

if __name__ == "__main__":
    if sys.argv[1:2] == [] or sys.argv[1] not in TARGETS:
        sys.exit(f"{__doc__}\nTargets: {', '.join(TARGETS)}")
    warnings.simplefilter("ignore")
    target = TARGETS[sys.argv.pop(1)]
    atheris.Setup(sys.argv, lambda data: target(data.decode(errors="ignore")))
    atheris.Fuzz()
