"""Which section of the model a path of kgen.yaml leads to."""

from __future__ import annotations

from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from kgen.core.findings import KeyPath
from kgen.model.base import LazySection, Section, camel
from kgen.model.config import Config


def keys_of(section: type[Section]) -> dict[str, FieldInfo]:
    """A section's fields, by the keys that users write."""
    return {camel(name): field for name, field in section.model_fields.items()}


def section_at(path: KeyPath) -> type[Section] | None:
    """The section at `path`, or None where there is a collection, a scalar or nothing."""
    shape: Any = Config
    for part in path:
        if _is_section(shape):
            field = keys_of(shape).get(str(part))
            shape = field and bare(field.annotation)
        elif get_origin(shape) in (dict, tuple):
            shape = bare(get_args(shape)[1 if get_origin(shape) is dict else 0])
        else:
            return None
    return shape if _is_section(shape) else None


def bare(annotation: Any) -> Any:
    """A type without `Annotated` and `| None`."""
    while get_origin(annotation) in (Annotated, Union, UnionType):
        inner, *marks = get_args(annotation)
        annotation = next((mark.section for mark in marks if isinstance(mark, LazySection)), inner)
    return annotation


def _is_section(shape: Any) -> bool:
    return isinstance(shape, type) and get_origin(shape) is None and issubclass(shape, Section)
