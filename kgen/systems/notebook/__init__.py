"""Kubeflow Notebooks: a server for one person, such as JupyterLab."""

from kgen.core.systems import Release, System
from kgen.core.versions import Version

GROUP = "kubeflow.org"
_CRDS = (f"components/notebook-controller/config/crd/bases/{GROUP}_notebooks.yaml",)
_RELEASE = Release("Kubeflow Notebooks", Version(1, 11), "kubeflow/notebooks", "v1.11.0", _CRDS)
SYSTEM = System("Kubeflow Notebooks", (GROUP,), lambda config: [_RELEASE], kinds=("Notebook",))
