"""kgen.yaml as frozen pydantic models, one file a section."""
