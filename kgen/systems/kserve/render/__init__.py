"""`inferenceServices` as KServe's objects."""

from kgen.engine.render.context import Stage
from kgen.systems.kserve.render.services import pin_models, render_services

STAGES = {Stage.SERVICES: render_services, Stage.JOBS: pin_models}
