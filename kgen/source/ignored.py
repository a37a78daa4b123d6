"""Files that git ignores. No clone has them, so they can be neither input nor synced output."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path

from kgen.core.findings import KgenError, Location, Problem, error, note, warning
from kgen.source import git
from kgen.source.files import display, work_tree
from kgen.source.layers import Source

_ALTERNATIVES = (
    "commit it (`git add -f`, or change the rule), or stop using it here. If it holds credentials, keep them in a "
    "Secret that SOPS, Sealed Secrets or External Secrets provides, and name that under `secrets`"
)
_TreeOf = Callable[[str], Path | None]  # from a folder to the work tree that holds it


def check_ignored(outputs: Mapping[Source, Iterable[str]]) -> dict[Source, list[Problem]]:
    """An error for each input that git ignores, and a warning for such output, given by its paths under rendered/."""
    sources = [source for source in outputs if source.work_tree]
    written = {}
    for source in sources:
        folder = os.path.realpath(source.environment.rendered)
        written[source] = [f"{folder}/{path}" for path in outputs[source]]
    tree_of = cache(lambda folder: work_tree(Path(folder)))
    needs = {path: _needs(path, source.work_tree, tree_of) for source in sources for path in source.inputs}
    try:
        rules = _rules([each for paths in (*needs.values(), *written.values()) for each in paths], tree_of)
    except KgenError as cause:
        message, help = f"it was not checked whether git ignores an input: {cause}", "make `git status` work here"
        return {source: [note("input/git-ignored", ("apiVersion",), message, help)] for source in sources}
    problems: dict[Source, list[Problem]] = {source: [] for source in sources}
    for source, found in problems.items():
        for path, at in source.inputs.items():
            if rule := next(filter(None, map(rules.get, needs[path])), None):
                message = f"git ignores {display(path)}, so the output would depend on a file that no clone has"
                found.append(error("input/git-ignored", at, message, _ALTERNATIVES, ("the rule is", rule)))
        by_rule: dict[Location, list[str]] = {}
        for file in filter(rules.__contains__, written[source]):
            by_rule.setdefault(rules[file], []).append(file)
        found += [_never_synced(rule, files) for rule, files in by_rule.items()]
    return problems


def _never_synced(rule: Location, files: list[str]) -> Problem:
    others = f" and {len(files) - 1} more" if len(files) > 1 else ""
    message = f"git ignores {display(Path(min(files)))}{others}: what is not committed is never synced"
    help = "narrow this rule, or end the file with the two lines !rendered/ and !**/rendered/**"
    return warning("input/output-ignored", rule, message, help)


def _needs(path: Path, top: Path | None, tree_of: _TreeOf) -> list[str]:
    """The file itself, each symlink on the way to it, and each inner repository that holds it."""
    absolute, real = os.path.abspath(path), os.path.realpath(path)
    links = [] if absolute == real else filter(Path.is_symlink, (Path(absolute), *Path(absolute).parents))
    needs = [real, *(os.path.join(os.path.realpath(link.parent), link.name) for link in links)]
    tree = tree_of(os.path.dirname(real))
    while tree and tree != top:
        needs.append(str(tree))
        tree = tree_of(str(tree.parent))
    return needs


def _rules(paths: list[str], tree_of: _TreeOf) -> dict[str, Location]:
    """The rule that ignores each ignored path. One in a submodule is that repository's to judge."""
    by_tree: dict[Path | None, list[str]] = {}
    for path in paths:
        by_tree.setdefault(tree_of(path.rpartition(os.sep)[0]), []).append(path)
    return {path: rule for tree, some in by_tree.items() if tree for path, rule in _rules_in(tree, some).items()}


def _rules_in(tree: Path, paths: list[str]) -> dict[str, Location]:
    """Left to itself, check-ignore searches the whole index for each path. So that is listed, and only if need be."""
    top = os.path.join(tree, "")
    asked = "".join(f"./{path.removeprefix(top)}\0" for path in paths)
    fields = iter(git.ask(tree, "check-ignore", "--no-index", "--verbose", "--stdin", "-z", input=asked))
    matches = {
        path.removeprefix("./"): (file, line, pattern)
        for file, line, pattern, path in zip(fields, fields, fields, fields, strict=True)
        if not pattern.startswith("!")
    }
    untracked = matches.keys() - git.ask(tree, "ls-files", "-z") if matches else ()
    locate = cache(lambda file, line, pattern: Location(display(tree / file), int(line), text=pattern))
    return {top + path: locate(*matches[path]) for path in untracked}
