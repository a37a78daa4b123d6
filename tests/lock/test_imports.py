"""The lock settles whether a step's packages bring a module."""

import pytest


@pytest.mark.parametrize(
    ("requires", "module", "locked"),
    [
        (["dep"], "dep", []),
        (["scikit-learn"], "sklearn", []),
        (["dep"], "xgboost", ["error"]),
        (["six"], "other", ["error"]),
        (["dep"], "other", ["warning"]),  # dep may have a module of that name
    ],
)
def test_an_import_that_no_package_is_named_for(demo, index, project, requires, module, locked):
    index.wheel("top", "1", requires=requires)
    index.wheel(requires[0], "1")
    demo.step("top")
    project.write("environments/demo/steps.py", f"def f():\n import top, {module}")
    assert [each["severity"] for each in demo.findings("pipeline/missing-import")] == ["warning"]
    project.run("lock", "demo")
    assert [each["severity"] for each in demo.findings("pipeline/missing-import")] == locked
