"""The repository's modules and data in a step's pod."""

import json
import pickle
import shutil
import subprocess

import pytest

OWN = "example.com/science:1"


def step(target="steps.py:f", more=""):
    return f"steps: {{f: {{python: '{target}', {more}}}}}"


@pytest.fixture
def write(project):
    subprocess.run(["git", "init", "-q"], check=True)
    return lambda files: [project.write(f"environments/demo/{path}", text) for path, text in files.items()]


ONE, SHOW = "A = 1", "def f(): print(A)"
# In each, the step prints 1. The first file is the step's.
LAYOUTS = {
    "neighbour": {"s.py": "import m\ndef f(): print(m.A)", "m.py": "from n import *", "n.py": ONE},
    "inside the function": {"s.py": "def f():\n from m import A\n print(A)", "m.py": ONE},
    "by name": {"s.py": "import importlib\ndef f(): print(importlib.import_module('m').A)", "m.py": ONE},
    "as a value": {"s.py": "import p.m\ndef f(): print(getattr(p.m, 'A'))", "p/m.py": ONE},
    "guarded": {"s.py": f"try:\n from m import A\nexcept ImportError:\n A = 0\n{SHOW}", "m.py": ONE},
    "package": {"s.py": f"from p import A\n{SHOW}", "p/__init__.py": "from .q.m import A", "p/q/m.py": ONE},
    "submodule": {"s.py": "from p import m as k\ndef f(): print(k.A)", "p/__init__.py": "", "p/m.py": ONE},
    "same name twice": {
        "s.py": "import p\ndef f(): print(p.m())",
        "p/__init__.py": "from .m import m",
        "p/m.py": "def m(): return 1",
    },
    "in a package": {
        "p/q/s.py": f"from ..m import A\n{SHOW}",
        "p/__init__.py": "",
        "p/q/__init__.py": "",
        "p/m.py": ONE,
    },
    "its package runs": {"p/s.py": "def f(): pass", "p/__init__.py": "print(1)"},
    "a script in a package": {"p/s.py": f"from m import A\n{SHOW}", "p/__init__.py": "", "p/m.py": ONE},
    "no __init__": {"p/s.py": "from . import m\ndef f(): print(m.A)", "p/m.py": ONE},
    "the top": {"s.py": f"from lib.m import A\n{SHOW}", "../../lib/m.py": ONE},
    "src": {"s.py": f"from lib import A\n{SHOW}", "../../src/lib/__init__.py": ONE},
    "sys.path": {
        "s.py": f"import os, sys\nsys.path.append(os.path.dirname(__file__) + '/../x')\nfrom m import A\n{SHOW}",
        "../x/m.py": ONE,
    },
    "a cycle": {"s.py": "A = 1\nimport m\ndef f(): m.g()", "m.py": "import s\ndef g(): print(s.A)"},
    "a standard name": {"s.py": f"from random import A\n{SHOW}", "random.py": ONE},
    "named as a library": {"json.py": "import json\ndef f(): print(json.dumps(1))"},
    "an odd name": {"01-a.b.py": "def f(): print(1)"},
    "a folder named as a library": {
        "s.py": "import yaml\ndef f(): print(yaml.safe_load('1'))",
        "yaml/make.py": "1 / 0",
    },
    "its own name": {"s.py": "def f(): print(int(__name__ == 's' and __file__.endswith('/s.py')))"},
    "unused names run": {"s.py": "from m import g\ndef f(): pass", "m.py": "import absent\nprint(1)\ndef g(): absent"},
    "subclasses": {
        "s.py": "from m import B, n\nclass C(B): pass\ndef f(): print(n())",
        "m.py": "class B: pass\ndef n(): return len(B.__subclasses__())",
    },
    "workers": {
        "s.py": "import multiprocessing as p, m\ndef f():\n"
        " with p.get_context('spawn').Pool(1) as w: print(w.apply(m.g))",
        "m.py": "def g(): return 1",
    },
}


@pytest.mark.parametrize("files", LAYOUTS.values(), ids=LAYOUTS)
def test_modules_travel(pipelines, write, files):
    write(files)
    assert pipelines.printed(step(f"{next(iter(files))}:f"), image=OWN) == "1\n"


def test_an_edit_to_another_function_of_any_file_changes_nothing(pipelines, write):
    write({"m.py": "def a(): return 1\ndef b(): return 2"})
    before = pipelines.render(step(), "from m import a\ndef f(): a()")
    write({"m.py": "import torch\nB = 3\ndef a(): return 1\ndef b(): return torch.ones(B)"})
    assert pipelines.render(step(), "from m import b, a\ndef f(): a()\ndef g(): b()") == before


def test_the_output_is_the_same_in_another_checkout_and_environment(pipelines, project, write, tmp_path_factory):
    write({"../../lib/m.py": "import n", "../../n.py": ONE, "../../lib/a.txt": "a"})
    write({"../../lib/s.py": "import m\ndef f(): pass"})
    pipelines.render(step("../../lib/s.py:f", "files: [../../lib/a.txt]"))
    other = tmp_path_factory.mktemp("other") / "copy"
    shutil.copytree(project.root, other, ignore=shutil.ignore_patterns(".git", "rendered"))
    folder = (other / "environments/demo").rename(other / "environments/prod")
    assert project.run("render", folder).exit_code == 0
    name = "rendered/kfp/p/components/f.yaml"
    texts = [(each / name).read_text().partition("\n")[2] for each in (folder, project.root / "environments/demo")]
    assert texts[0] == texts[1]


def test_objects_keep_their_classes_and_no_statement_runs_twice(pipelines, write):
    write(
        {
            "shapes.py": "print('ran')\nK = 2\nclass Base: pass\nclass Net(Base):\n def n(self): return K",
            "b/steps.py": "class Own: pass\ndef f(net, own): print(net.n(), own.n, type(own) is Own); return own",
        }
    )
    source = """
        import shapes
        class Own: n = 3
        def make(): return shapes.Net(), Own()
        def use(net, own): print(isinstance(net, shapes.Base), net.n(), type(own) is Own)
    """
    steps = """
        steps:
          make: {python: "steps.py:make", outputs: [net, own]}
          other: {python: "b/steps.py:f", outputs: [own]}
          use: {python: "steps.py:use"}
    """
    assert pipelines.printed(steps, source).split("\n") == ["ran", "ran", "2 3 False", "ran", "True 2 True", ""]


def test_a_pickle_is_an_ordinary_one(pipelines, project, monkeypatch):
    project.write("environments/demo/pickled.py", "class A: n = 1\ndef f(): return A()")
    pipelines.printed(step("pickled.py:f", "outputs: [a]"))
    monkeypatch.syspath_prepend(project.root / "environments/demo")
    assert pickle.loads((pipelines.pods / "f/a").read_bytes()).n == 1


DATA = {
    "a.txt": b"{{$}} $(HOME) %41 python3\r\n",
    "d/b.bin": b"\0\xff",
    "d/e/empty": b"",
    "d/é c.csv": "\ufeffé\x85".encode(),
}


@pytest.mark.parametrize("entries", ["[a.txt, d]", "[a.txt, 'd/**']", "."])
def test_files_arrive_byte_for_byte_beside_the_file_and_in_the_working_folder(pipelines, write, entries):
    write(DATA | {"d/.env": "A=1", "d/__pycache__/x.pyc": "x"})
    source = f"""
        import os
        from pathlib import Path
        def f():
            for name in {list(DATA)}:
                print(Path(name).read_bytes(), Path(__file__).parent.joinpath(name).read_bytes())
            print(len(os.listdir("d")))
    """
    expected = "".join(f"{data} {data}\n" for data in DATA.values()) + "3\n"
    assert pipelines.printed(step(more=f"files: {entries}"), source) == expected


@pytest.mark.parametrize(
    ("code", "entry", "paths"),
    [
        ("src/s.py", "src/a.txt", "'a.txt', 'src/a.txt', HERE / 'a.txt'"),
        ("src/s.py", "a.txt", "'a.txt', '../a.txt', HERE / 'a.txt', HERE.parent / 'a.txt'"),
        ("../s.py", "a.txt", "'a.txt', HERE / 'a.txt', HERE / 'demo/a.txt'"),
        ("s.py", "../../data/a.txt", "'data/a.txt', '../../data/a.txt', HERE.parents[1] / 'data/a.txt'"),
    ],
)
def test_a_file_in_another_folder_is_found_by_each_of_its_names(pipelines, write, code, entry, paths):
    source = "from pathlib import Path\nHERE = Path(__file__).parent\n"
    source += f"def f(): print(*{{open(p).read() for p in ({paths})}})"
    write({code: source, entry: "a"})
    assert pipelines.printed(step(f"{code}:f", f"files: [{entry}]")) == "a\n"


@pytest.mark.parametrize(
    ("entry", "code"),
    [
        ("nothing.txt", "input/unreadable-file"),
        ("'*.csv'", "input/unreadable-file"),
        ("../../../outside", "input/outside-work-tree"),
        ("../../.git/HEAD", "input/outside-work-tree"),
        ("large.bin", "pipeline/source-too-large"),
    ],
)
def test_files_that_cannot_travel(pipelines, write, entry, code):
    write({"large.bin": bytes(200_000)})
    [finding] = pipelines.findings(step(more=f"files: [{entry}]"))
    assert (finding["code"], finding["path"]) == (code, "pipelines.p.steps.f.files[0]")


def test_code_that_is_too_large_must_be_in_an_image_or_a_package(pipelines, write):
    write({"big.py": f"A = '{'a' * 130_000}'"})
    source = f"from big import A\n{SHOW}"
    [finding] = pipelines.findings(step(), source)
    assert (finding["severity"], finding["help"][:14]) == ("error", "build an image")
    [finding] = pipelines.findings(step(), source, image=OWN)
    assert (finding["severity"], finding["code"]) == ("warning", "pipeline/imports-local-file")
    assert pipelines.findings(step(more="packages: [big]"), source) == []


def test_a_step_in_an_installed_package_does_not_hide_it(pipelines, write):
    write({"big/__init__.py": "", "big/m.py": ONE, "big/s.py": f"from big.m import A\n{SHOW}"})
    spec, _ = pipelines.render(step("big/s.py:f", "packages: [big]"))
    plan = json.loads(spec["deploymentSpec"]["executors"]["exec-f"]["container"]["args"][1])
    assert (plan["module"], plan["roots"], list(plan["tree"])) == ("s", ["big"], ["big/s.py"])


def test_a_neighbours_syntax_error_is_shown_in_its_file(pipelines, write):
    write({"m.py": "A = 1\ndef g(:"})
    [finding] = pipelines.findings(step(), "import m\ndef f(): pass")
    assert (finding["code"], finding["file"], finding["line"]) == (
        "pipeline/python-syntax",
        "environments/demo/m.py",
        2,
    )
