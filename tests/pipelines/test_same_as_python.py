"""Files of top-level statements with effects: a step prints what importing the file and calling it prints."""

import random
import subprocess
import sys

import pytest

from tests.pipelines.test_extraction import source

HEAD = """\
import collections, functools, os, random
random.seed(0)
it, rng, log, table = iter(range(999)), random.Random(1), [], collections.defaultdict(int)
a = b = c = 1
def note(x):
    log.append(getattr(x, "__name__", x))
    return x
class Base:
    def __init_subclass__(cls): note(cls)
class Spy:
    seen = property(lambda self: note(7))
    def __add__(self, other): return note(other)
spy = Spy()
"""
# X and Y stand for variables, N for a number, and V for one of VALUES.
VALUES = "N Y Y+N next(it) rng.randrange(99) random.randrange(99) len(log) table[N] spy.seen spy+N note(N) g()".split()  # noqa: SIM905
STATEMENTS = [
    *["X = V", "X: int = V", "X += V", "X, Y = V, V", "uN = V", "uN = [V, {N: V}]", "uN = f'{V}'", "V", "(X := V)"],
    *["uN = [next(it) for _ in range(N)]", "uN = lambda x=V: x", "uN = V if X else V", "uN = X > N and V"],
    *["random.seed(N)", "log.append(V)", "alias = log\nalias += [V]", "table[N] = V", "os.environ['K'] = str(V)"],
    *["print(V)", "assert V != N, 'stop'", "uN = 1 // (X - N)", "for X in range(N): V", "if X > N: Y = V"],
    *["def g(): return V", "def uN(x=V): pass", "def uN(x: V): pass", "@note\ndef uN(): pass", "class uN(Base): pass"],
    *["class uN: x = V", "def h():\n    global X\n    X = V\nh()", "@functools.lru_cache(V)\ndef uN(): pass"],
    *["try: uN = {}[V]\nexcept KeyError: X = V", "globals()['X'] = V", "if __name__ == '__main__': X = V"],
    *["from math import floor as uN", "del X\nX = N", "while X < N: X += 1", "with open(os.devnull) as uN: V"],
]
SHOWN = ["a", "b", "c", "next(it)", "rng.random()", "random.random()", "log", "dict(table)", "os.getenv('K')", "g()"]


def statements(choose, count):
    def fill(text):
        while "V" in text:
            values = VALUES[:-1] if text.startswith("def g") else VALUES
            text = text.replace("V", f"({choose.choice(values)})", 1)
        while "N" in text:
            text = text.replace("N", str(choose.randrange(6)), 1)
        return text.replace("X", choose.choice("abc")).replace("Y", choose.choice("abc"))

    return "".join(f"{fill(each)}\n" for each in choose.choices(STATEMENTS, k=count))


def file(choose, imports=""):
    step = f"def f(): print({', '.join(choose.sample(SHOWN, 2))})\n"
    return f"{HEAD}def g(): return 0\n{statements(choose, 4)}{imports}{step}{statements(choose, 4)}"


def outcome(text, capsys, monkeypatch):
    monkeypatch.setenv("K", "")
    names = {"__name__": "steps"}
    try:
        exec(text, names)
        names["f"]()
    except (AssertionError, ZeroDivisionError) as failure:
        print(repr(failure))
    return capsys.readouterr().out


def test_what_is_taken_of_a_file_does_what_the_file_does(capsys, monkeypatch):
    state, shorter = random.getstate(), 0
    for seed in range(300):
        text = file(random.Random(seed))
        taken = source(text)
        assert outcome(taken, capsys, monkeypatch) == outcome(text, capsys, monkeypatch), text
        shorter += len(taken.split()) < len(text.split()) - 3
    random.setstate(state)
    assert shorter > 100


@pytest.mark.parametrize("seed", range(8))
def test_a_step_with_a_neighbour_prints_what_python_prints(pipelines, project, seed):
    choose = random.Random(seed)
    imports = choose.choice(["import other\n", "from other import a, log\n", "from other import f as unused\n"])
    folder = project.write("environments/demo/other.py", file(choose)).parent
    project.write(folder / "steps.py", text := file(choose, imports))
    command = [sys.executable, "-Bc", "import steps; steps.f()"]
    plain = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if plain.returncode:
        with pytest.raises(AssertionError, match=plain.stderr.splitlines()[-1]):
            pipelines.printed("steps: {f: {python: 'steps.py:f'}}", text)
    else:
        assert pipelines.printed("steps: {f: {python: 'steps.py:f'}}", text) == plain.stdout
