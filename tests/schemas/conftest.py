from pathlib import Path

import pytest

from kgen.pull.sources import crds_in_files
from kgen.pull.store import schemas_of, store
from tests.support import shared
from tests.support.control_plane import NEWEST


@pytest.fixture(scope="session")
def widget_crd():
    return Path(__file__).with_name("widget.yaml")


@pytest.fixture(scope="session")
def schemas(tmp_path_factory, widget_crd):
    """A folder with the schemas of the newest releases, and Widget's."""
    folder = tmp_path_factory.mktemp("pulled")
    store(schemas_of(crds_in_files([widget_crd, *(shared.path("upstream", name, "crds") for name in NEWEST)])), folder)
    return folder
