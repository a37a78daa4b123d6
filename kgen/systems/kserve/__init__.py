"""KServe: inference services."""

from kgen.core.systems import System

SYSTEM = System("KServe", ("serving.kserve.io",))
