"""An environment, or one of its pipelines, as nodes and edges."""
