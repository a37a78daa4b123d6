"""What a step takes along from its file."""

import ast
import codecs
from textwrap import dedent

import pytest

from kgen.findings import Invalid
from kgen.rendering.pipelines.pod import program
from kgen.rendering.pipelines.python.functions import PythonFile


def function(text, name="f"):
    return PythonFile("steps.py", text if isinstance(text, bytes) else dedent(text).encode()).function(name)


# In each, f() gives 1, and whatever has the word LEFT stays behind.
CASES = {
    "helpers": "import math, LEFT\nA = 1\nLEFT_B = 2\ndef g(): return math.floor(A)\ndef f(): return g()",
    "a local of the same name": "x = LEFT()\ndef f():\n x = 1\n return [x for x in [x]][0]",
    "an argument of the same name": "x = LEFT()\ndef f(*, x=1): return (lambda: x)()",
    "defaults and annotations": "from typing import List\nA = 1\ndef f(a: List[int] = A) -> 'int': return a",
    "future": "from __future__ import annotations\ndef f(a: Missing = 1): return a",
    "decorator": "import functools\n@functools.lru_cache(\n  maxsize=2)\ndef f(): return 1",
    "try": "try:\n import nothing_such as m\nexcept ImportError:\n m = 1\ndef f(): return m",
    "star": "from math import *\ndef f(): return floor(1.5)",
    "unused star": "from LEFT import *\ndef f(): return len('a')",
    "item": "C = {}\nC['a'] = 1\nD = {}\nD['LEFT'] = 1\nprint(C, 'LEFT')\ndef f(): return C['a']",
    "a built-in": "print('LEFT')\ndef f(): return print() or 1",
    "loop": "C = []\nfor i in range(1): C.append(i)\ndef f(): return len(C)",
    "rebinding": "A = 3\nA -= 1; LEFT = 0; A = A // 2\ndef f(): return A",
    "global": "def init():\n global A\n A = 1\ninit()\ndef f(): return A",
    "argument": "C = {}\ndef fill(d): d['a'] = 1\nfill(C)\ndef f(): return C['a']",
    "registry": "R = []\ndef reg(g):\n R.append(g)\n return g\n@reg\ndef one(): return 1\ndef f(): return R[0]()",
    "dispatch": "from functools import singledispatch\n@singledispatch\ndef g(a): return 0\n"
    "@g.register\ndef _(a: int): return 1\ndef f(): return g(5)",
    "subclasses": "R = []\nclass B:\n def __init_subclass__(c): R.append(c)\nclass C(B): pass\ndef f(): return len(R)",
    "library set-up": "import mimetypes\nfrom mimetypes import guess_type\nmimetypes.add_type('1', '.kgen')\n"
    "def f(): return int(guess_type('a.kgen')[0])",
    "parts in a loop": "M = [{}]\nfor i, p in enumerate(M): p['a'] = 1\ndef f(): return M[0]['a']",
    "parts in a helper": "M = {0: {}}\ndef g(m):\n for p in m.values(): p['a'] = 1\ng(M)\ndef f(): return M[0]['a']",
    "a part by name": "C = {0: {}}\np = C[0]\np['a'] = 1\ndef f(): return C[0]['a']",
    "a part as an argument": "C = {0: []}\ndef g(a): a.append(1)\nn = g(C[0])\ndef f(): return C[0][0]",
    "passed on": "C = []\ndef g(a): a.append(1)\ndef h(b): g(a=b)\ndef i(): h(C)\ni()\ndef f(): return C[0]",
    "another argument": "A = 1\ndef g(a, b): b.fit(a)\ng(A, LEFT)\nx = g(A, LEFT)\ndef f(): return A",
    "only read": "import os, LEFT\nC = {0: 1}\nU = os.environ['U']\nLEFT.use(U, C[0])\ndef f(): return C[0]",
    "a library's gift": "import math\nLEFT = math.get_model()\nLEFT.eval()\ndef f(): return math.floor(1)",
    "fitted": "class S:\n def fit_transform(s): s.n = 1\nA = S()\nz = A.fit_transform()\ndef f(): return A.n",
    "registry object": "class R(list):\n def metric(s, g): s.append(g)\nr = R()\n@r.metric\ndef g(): pass\n"
    "def f(): return len(r)",
    "metaclass": "R = []\nclass M(type):\n def __init__(c, *a): R.append(c)\nclass B(metaclass=M): pass\n"
    "class C(B): pass\nclass D(C): pass\ndef f(): return len(R) - 2",
    "listed subclasses": "class B: pass\nclass C(B): pass\ndef f(): return len(B.__subclasses__())",
    "a logger by name": "import logging\nlog = logging.getLogger('kgen-test')\nlog.setLevel(1)\nlog.info(LEFT)\n"
    "def f(): return logging.getLogger('kgen-test').level",
    "imported in the step": "import mimetypes\nmimetypes.add_type('1', '.kgen2')\n"
    "def f():\n from mimetypes import guess_type\n return int(guess_type('a.kgen2')[0])",
    "class scope": "n = 1\nclass C:\n n = n\ndef f(): return C.n",
    "main": "A = 1\ndef f(): return A\nif __name__ == '__main__':\n A = LEFT()",
    "main with else": "if __name__ == '__main__':\n A = LEFT()\nelse:\n A = 1\ndef f(): return A",
    "tried out": "import json\ndef f(): return json.loads('1')\njson.dumps([f(), 'LEFT'])",
    "docstrings": '"""LEFT"""\ndef f():\n """It\'s "quoted",\n  \\n and é."""\n return 1  # é',
    "kale": "import kale.sdk as LEFT\nfrom kale.sdk import step as LEFT_step, pipeline\n@LEFT_step(name='f',\n a=b)\n"
    "@LEFT.step(name='g')\ndef f(): return 1\n@pipeline(name='LEFT')\ndef p(): f()",
}


@pytest.mark.parametrize("text", CASES.values(), ids=CASES)
def test_takes_what_it_needs_and_no_more(text):
    step = function(text)
    names = {"__name__": "step"}
    exec(step.source, names)
    assert (names["f"](), step.undefined) == (1, [])
    assert "LEFT" not in step.source


def test_process_wide_settings_and_imports_for_their_effect_come_along():
    source = function("import os\nimport plugin  # noqa: F401\nos.environ['A'] = '1'\ndef f(): pass").source
    assert source == "import os\nimport plugin\nos.environ['A'] = '1'\ndef f(): pass\n"


def test_edits_elsewhere_change_nothing():
    before = "from os import sep\ndef f():\n    return sep\ndef g(): pass"
    after = "# Hello\nfrom os import (\n  name,\n  sep,\n)\n\ndef g(): return name\n\ndef f():\n    return sep\n"
    assert function(before).source == function(after).source


TEXT = "def f():\n    return '''é\nb'''\n"


@pytest.mark.parametrize(
    "data",
    [
        codecs.BOM_UTF8 + TEXT.encode(),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        f"# coding: latin-1\n{TEXT}".encode("latin-1"),
    ],
)
def test_files_as_people_save_them(data):
    assert function(data).source == TEXT


@pytest.mark.parametrize(
    ("data", "line"), [(b"a = 1\ndef f(:\n", 2), (b"\n\ndef f(a, a): pass", 3), (b"\0", 1), (b"\xff", 1)]
)
def test_unreadable_source_is_a_finding_at_its_line(data, line):
    with pytest.raises(Invalid) as invalid:
        function(data)
    assert invalid.value.problems[0].at[:2] == ("steps.py", line)


@pytest.mark.parametrize(
    ("body", "counts"),
    [("pass", {0}), ("return 1, 2", {2}), ("return a", None), ("return *a, 1", None), ("yield 1", None)],
)
def test_return_counts(body, counts):
    assert function(f"def f(a): {body}").returns == counts


@pytest.mark.parametrize("name", ["run", "install"])
def test_pod_programs_are_python_3_8_and_need_no_escaping(name):
    ast.parse(program(name), feature_version=(3, 8))
    assert not [word for word in ("python3", "{{", "$(", "$$", "import kfp") if word in program(name)]
