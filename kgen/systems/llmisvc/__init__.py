"""KServe's LLMInferenceService, which has a controller and CRDs of its own."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from kgen.core.systems import Release, System
from kgen.core.versions import Version
from kgen.systems import kserve

if TYPE_CHECKING:
    from kgen.model.config import Config

GROUP = kserve.GROUP
SERVICE, CONFIG = "LLMInferenceService", "LLMInferenceServiceConfig"
SINCE = Version(0, 16)


def _releases(config: Config) -> Iterator[Release]:
    files = tuple(f"config/crd/full/llmisvc/{GROUP}_{kind.lower()}s.yaml" for kind in (CONFIG, SERVICE))
    for release in kserve.SYSTEM.releases(config):
        if release.version >= SINCE:
            yield release._replace(title=SERVICE, files=files)


SYSTEM = System(SERVICE, (GROUP,), _releases, kinds=(SERVICE, CONFIG))
