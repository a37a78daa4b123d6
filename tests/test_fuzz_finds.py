"""Inputs that scripts/fuzz.py found."""

import pytest

from kgen.core import references
from kgen.source.scalars import as_kubectl
from tests.support.building import errors


def test_an_images_name_is_measured_with_docker_hubs_defaults_filled_in():
    assert references.parse("a" * 237).repository == "library/" + "a" * 237
    with pytest.raises(ValueError, match="longer than 255"):
        references.parse("a" * 238)


def test_a_packages_name_cannot_end_with_an_underscore(project):
    project.write("environments/demo/s.py", "def f(): ...")
    text = "pipelines: {p: {steps: {s: {python: 's.py:f', image: 'python:3.12', packages: ['torc_==2.3.0+cpu']}}}}"
    assert [finding.code for finding in errors(project, text)] == ["packages/bad-requirement"]


def test_a_hexadecimal_number_is_measured_as_it_will_be_written():
    with pytest.raises(ValueError, match="limit"):
        as_kubectl("0x" + "9" * 60)
