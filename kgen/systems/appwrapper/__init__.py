"""AppWrapper: objects of any kinds, queued as one."""

from kgen.core.systems import Release, System
from kgen.core.versions import Version

GROUP = "workload.codeflare.dev"
_CRDS = (f"config/crd/bases/{GROUP}_appwrappers.yaml",)
_RELEASE = Release("AppWrapper", Version(1, 2), "project-codeflare/appwrapper", "v1.2.1", _CRDS)
SYSTEM = System("AppWrapper", (GROUP,), lambda config: [_RELEASE])
