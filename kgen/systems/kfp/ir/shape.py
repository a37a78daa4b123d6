"""Whether the installed KFP reads each field. The CRD takes any, and then the run fails or the field is lost."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from kgen.core.findings import Problem, error, warning
from kgen.core.objects import Object
from kgen.core.versions import Version
from kgen.core.words import suggest
from kgen.engine.check.wording import as_key, only_if
from kgen.engine.shapes import misfits
from kgen.model.base import camel
from kgen.systems.kfp import NEWEST
from kgen.systems.kfp.ir.fields import PIPELINE_VERSION
from kgen.systems.kfp.ir.releases import too_new

# The text that protobuf's JSON parser takes for a type.
_SPELLINGS = {int: r"-?[0-9]+", float: r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?", timedelta: r"-?[0-9]+(\.[0-9]{1,9})?s"}


def check(obj: Object, version: Version) -> Iterator[Problem]:
    for misfit in misfits(obj.body, PIPELINE_VERSION, (), _reads, version):
        fault, path, value, shape = misfit
        key, at = misfit.name, as_key(obj.at(*path))
        if fault == "since" and shape.version:
            yield too_new(obj.at(*path), key, shape.version, version)
        elif fault == "since":
            message = f"KFP cannot carry {key}: its backend never reads it"
            yield only_if(version <= NEWEST, error("pipeline/kfp-cannot-carry", at, message, "remove it"))
        elif fault != "unknown":
            if fault != "choice" or type(value) is not int:  # an enum also takes its number
                yield misfit.error("pipeline/invalid-ir", obj.at, "KFP")
        elif "_" in key and camel(key) in shape and camel(key) not in value and len(path) > 2:
            message = f"not checked: {key}, which KFP takes for {camel(key)}"
            yield warning("pipeline/not-checked", at, message, f"write {camel(key)}")
        else:
            problem = error("pipeline/invalid-ir", at, f"KFP has no field {key} here", suggest(key, misfit.known))
            yield only_if(version <= NEWEST, problem)


def _reads(value: Any, wanted: type) -> bool:
    if isinstance(value, str) and wanted in _SPELLINGS:
        return bool(re.fullmatch(_SPELLINGS[wanted], value))
    return value is None or type(value) is wanted or (wanted is float and type(value) is int)
