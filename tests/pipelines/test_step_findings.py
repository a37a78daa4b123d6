"""What kgen says of a step's code, and what it must not say."""

import pytest

OWN = "example.com/science:1"


def said(pipelines, source, more="", image="python:3.11", steps=None, top=""):
    steps = steps or f"steps: {{f: {{python: 'steps.py:f', {more}}}}}"
    findings = pipelines.findings(steps, source, top, image)
    return ", ".join(f"{each['severity']} {each['code'].removeprefix('pipeline/')}" for each in findings)


TUPLE = "from typing import NamedTuple\nclass R(NamedTuple):\n a: int\n b: int\n"


@pytest.mark.parametrize(
    ("source", "outputs", "severity"),
    [
        ("def f(a=0, b=0): return b, a", "a, b", "error"),
        ("def f(A=0, B=0, c=0): return [B, A, c]", "a, b, other", "error"),
        ("def f(a=0, b=0):\n r = b, a\n return r", "a, b", "error"),
        ("def f(a=0, c=0): return c, a", "a, b", "warning"),
        ("def f(a=0, b=0): return a, b", "a, b", ""),
        ("def f(a=0, b=0): return a, b", "c, d", ""),
        ("def f(a=0, b=0):\n if a > b: return b, a\n return a, b", "a, b", ""),
        ("def f(): pass", "a", "error"),
        ("def f(): return 1, 2", "a, b, c", "error"),
        ("def f(a=()): return *a, 1", "a, b, c", ""),
        ("def f(): yield 1", "a", ""),
        (f"{TUPLE}def f(): return R(1, 2)", "b, a", ""),
        (f"{TUPLE}def f(): return R(1, 2)", "c, d", ""),
        (f"{TUPLE}def f(): return R(1, 2)", "b, c", "error"),
        (f"{TUPLE}def f(): return R(1, 2)", "a", "error"),
        ("import collections\nR = collections.namedtuple('R', 'a, b')\ndef f(): return R(1, 2)", "b, c", "error"),
        (
            "import typing\ndef f():\n R = typing.NamedTuple('R', [('a', int), ('b', int)])\n return R(1, 2)",
            "b, c",
            "error",
        ),
        ("from collections import namedtuple\ndef f(): return namedtuple('R', ['a', 'b'])(1, 2)", "b, c", "error"),
    ],
)
def test_outputs(pipelines, source, outputs, severity):
    assert said(pipelines, source, f"outputs: [{outputs}]") == (severity and f"{severity} wrong-outputs")


def test_a_librarys_named_tuple_in_another_order_fails_the_step(pipelines):
    with pytest.raises(AssertionError, match="fields are a, b"):
        source = "import collections\nmake = lambda: collections.namedtuple('R', 'a b')(1, 2)\ndef f(): return make()"
        pipelines.printed("steps: {f: {python: 'steps.py:f', outputs: [b, c]}}", source)


@pytest.mark.parametrize(
    ("source", "more", "image", "expected"),
    [
        ("def f():\n import xgboost", "", "python:3.11", "error missing-import"),
        ("def f():\n import xgboost", "", "docker.io/library/python:3.12-slim", "error missing-import"),
        ("def f():\n import xgboost", "", OWN, ""),
        ("import xgboost\ndef f(): pass", "", "python:3.11", ""),
        ("def f(a=0):\n if a:\n  import xgboost", "", "python:3.11", "warning missing-import"),
        ("def f():\n try:\n  import xgboost\n except ImportError:\n  pass", "", "python:3.11", ""),
        ("def f():\n import numpy", "packages: [pandas]", "python:3.11", "warning missing-import"),
        (
            "def f():\n import sklearn, cv2, dotenv",
            "packages: [scikit-learn, opencv-python, python-dotenv]",
            "python:3.11",
            "",
        ),
        ("import os\ndef f():\n os.system('pip install a')\n import a", "", "python:3.11", "warning missing-import"),
        ("def f():\n import pkg_resources", "", "python:3.11", ""),
        ("def f():\n import pkg_resources", "", "python:3.12", "error missing-import"),
        ("def f():\n from . import nothing\n from .nothing import a", "", OWN, "error missing-import"),
        ("def f():\n import tomllib", "", "python:3.10", "error python-too-old"),
        ("def f():\n import tomllib", "", "example.com/a:py310", "error python-too-old"),
        ("def f():\n import tomllib", "", "python:3.11", ""),
        ("import sys\nif sys.version_info >= (3, 11):\n import tomllib\ndef f(): pass", "", "python:3.10", ""),
        ("def f():\n from itertools import batched", "", "python:3.11", "error python-too-old"),
        ("def f():\n import imp", "", "python:3.12", "error missing-import"),
        ("def f():\n import imp", "", "python:3.11", ""),
        ("def f():\n import distutils", "packages: [setuptools]", "python:3.12", ""),
        ("def f():\n match 1:\n  case 1: pass", "", "python:3.9", "error python-too-old"),
        ("def g():\n match 1:\n  case 1: pass\ndef f(): pass", "", "python:3.9", ""),
        ("def f():\n try: pass\n except* OSError: pass", "", "python:3.10", "error python-too-old"),
        ("def f(a: int | None = None): pass", "", "python:3.9", "error python-too-old"),
        ("from __future__ import annotations\ndef f(a: int | None = None): pass", "", "python:3.9", ""),
        ("def f(a: list[int] = ()): pass", "", "python:3.8", "error python-too-old"),
    ],
)
def test_what_the_image_has(pipelines, source, more, image, expected):
    assert said(pipelines, source, more, image) == expected


def test_the_python_that_images_declares_counts_and_the_line_is_the_files(pipelines):
    top = f"images: {{own: {{ref: '{OWN}', python: '3.9'}}}}"
    source = "def g(): pass\n\ndef f():\n a = 1\n b: int = 2\n def h(): pass\n\nclass C:\n a: int | None\nC()"
    [finding] = pipelines.findings("steps: {f: {python: 'steps.py:f'}}", source, top, "own")
    assert (finding["code"], finding["line"]) == ("pipeline/python-too-old", 9)


HERE = "import glob, os\nfrom pathlib import Path\nimport pandas as pd\nHERE = Path(__file__).resolve().parent\n"


@pytest.mark.parametrize(
    ("body", "severity"),
    [
        ("open('data/a.csv')", "error"),
        ("pd.read_csv(os.path.join('data', 'a.csv'))", "error"),
        ("open('top.txt')", "error"),
        ("import numpy; numpy.loadtxt('top.txt')", "error"),
        ("(HERE / 'data' / 'a.csv').read_text()", "error"),
        ("open(os.path.join(os.path.dirname(os.path.abspath(__file__)), 'data/a.csv'))", "error"),
        ("p = f'{HERE}/data/a.csv'; os.path.exists(p)", "error"),
        ("Path(__file__).parents[2].joinpath('top.txt').open()", "error"),
        ("list(HERE.rglob('*.csv'))", "error"),
        ("glob.glob('data/*.csv')", "error"),
        ("os.listdir(HERE / 'data')", "error"),
        ("open(default)", "error"),
        ("open(given)", "error"),
        ("open(SETTING)", "error"),
        ("pd.HDFStore(HERE / 'data/a.csv')", "warning"),
        ("open(HERE / 'data' / f'{os.getpid()}.csv')", "warning"),
        ("open(replaced)", ""),
        ("open(Path.cwd() / os.getenv('A'))", ""),
        ("open('data/a.csv', 'w'); open('data/a.csv')", ""),
        ("pd.DataFrame().to_csv('top.txt'); pd.read_csv('top.txt')", ""),
        ("print('top.txt', HERE / 'data')", ""),
        ("open(os.path.join(os.getenv('A'), 'top.txt'))", ""),
        ("open('/data/a.csv'); open('absent.csv'); open(__file__); os.listdir('.'); os.listdir(HERE)", ""),
    ],
)
def test_paths_of_the_repository(pipelines, project, body, severity):
    project.write("environments/demo/data/a.csv", "1")
    project.write("environments/demo/settings.py", "SETTING = 'data/' + 'a.csv'")
    project.write("top.txt", "")
    source = f"{HERE}from settings import SETTING\ndef f(given, default='top.txt', replaced='top.txt'): {body}"
    inputs = "inputs: {given: {value: data/a.csv}, replaced: {value: /mnt/a}}"
    assert said(pipelines, source, inputs, OWN) == (severity and f"{severity} file-not-carried")
    assert said(pipelines, source, f"{inputs}, files: [data, ../../top.txt]", OWN) == ""


def test_an_image_that_is_built_here_may_have_the_file(pipelines, project):
    project.write("environments/demo/Dockerfile", "FROM python:3.11")
    top = f"images: {{own: {{ref: '{OWN}', arch: amd64, build: {{}}}}}}"
    assert "warning file-not-carried" in said(pipelines, "def f(): open('Dockerfile')", image="own", top=top)


CHAIN = """
    steps:
      load: {python: "steps.py:load", outputs: [x]}
      f: {python: "steps.py:f", outputs: [%s]}
      use: {python: "steps.py:use", after: f}
"""
AROUND = """
import os, random, state
G, N = {}, 0
def load(): return [1]
def fill(a): a.append(1)
def cached():
    G.setdefault(1, 2)
"""


@pytest.mark.parametrize(
    ("body", "outputs", "use", "expected"),
    [
        *((change, "", "", "lost-change") for change in ("x[0] = 1", "del x.a", "x.sort()", "x.fit(1)", "x *= 2")),
        *((change, "", "", "lost-change") for change in ("fill(x)", "random.shuffle(x)", "x.drop(inplace=True)")),
        ("for row in x: row['a'] = 1", "", "", "lost-change"),
        ("x.append(1); return len(x)", "n", "", "lost-change"),
        ("x.append(1); return x", "x", "", ""),
        ("x.fit(); return x", "fitted", "", ""),
        ("x = x.copy(); x.append(1)", "", "", ""),
        ("x.copy().sort(); y = x.add(1); x += 1; print(x)", "", "", ""),
        ("G['a'] = 1", "", "G", "lost-change"),
        ("global N; N += 1", "", "N", "lost-change"),
        ("fill(G)", "", "G", "lost-change"),
        ("state.A = 2", "", "state.A", "lost-change"),
        ("os.environ['A'] = '1'", "", "os.getenv('A')", "lost-change"),
        ("os.environ['A'] = '1'; G['a'] = 1", "", "os.getenv('B'), N", ""),
        ("G = {}; G['a'] = 1; N = 1", "", "G, N", ""),
        ("cached()", "", "cached()", ""),
        ("return x[1:]", "", "", "unnamed-result"),
        ("return 0", "", "", ""),
    ],
)
def test_what_no_later_step_gets(pipelines, project, body, outputs, use, expected):
    project.write("environments/demo/state.py", "A = 1")
    source = f"{AROUND}def f(x):\n    {body}\ndef use(x): print({use})"
    assert said(pipelines, source, steps=CHAIN % outputs) == (expected and f"warning {expected}")


WRAP = "def wrap(g):\n def inner(*args, **kwargs): return g(%s*args, **kwargs)\n return inner\n@wrap\n"


def test_an_argument_that_a_decorator_supplies(pipelines):
    steps, function = "params: {n: 2}\nsteps: {f: {python: 'steps.py:f'}}", "def f(client, n): print(client, n)"
    assert pipelines.printed(steps, WRAP % "'db', " + function) == "db 2\n"
    assert said(pipelines, WRAP % "" + function, steps=steps) == "error unbound-argument"
    assert said(pipelines, f"import functools\n@functools.cache\n{function}", steps=steps) == "error unbound-argument"


def test_an_object_is_not_passed_as_its_print(pipelines):
    steps = "steps: {f: {python: 'steps.py:f', outputs: [x]}, show: {command: [echo, '{{inputs.x}}']}}"
    source = "import datetime\nclass Frame: pass\ndef f(): return "
    assert pipelines.printed(steps, source + "[datetime.date(2020, 1, 2)]") == '["2020-01-02"]\n'
    for value in ("Frame()", "{'a': Frame()}"):
        with pytest.raises(AssertionError, match="a Frame cannot be passed as text"):
            pipelines.printed(steps, source + value)


def test_values_given_to_a_run_follow_their_defaults(pipelines):
    steps = "params: {names: {0: a, '1': b}, depth: null, text: null}\nsteps: {f: {python: 'steps.py:f'}}"
    pipelines.render(steps, "def f(names, depth, text: str): print([sorted(names, key=str), depth, text])")
    assert "[[0, '1', 2, 'x'], 5, '5']" in pipelines.run(names=dict.fromkeys("012x", "a"), depth="5", text="5")
