"""What sets Knative's flags."""

from kgen.engine.render.context import Stage
from kgen.systems.knative.render.features import render_features

STAGES = {Stage.SETTINGS: render_features}
