"""One pipeline, from its entry to its files, objects and pods."""

from __future__ import annotations

from typing import NamedTuple

from kgen.core import names
from kgen.core.findings import Invalid, Place, error
from kgen.core.objects import File, Json, Object, Origins, entries, mapping
from kgen.engine.render.context import Context
from kgen.engine.render.placement import Placement, place, size
from kgen.systems.kfp.model import Pipeline, Step
from kgen.systems.kfp.render import ir, kubernetes, params, versions
from kgen.systems.kfp.render.files import Files
from kgen.systems.kfp.render.graph import Constant, Graph, Node, in_order
from kgen.systems.kfp.render.python.lost import lost_results
from kgen.systems.kfp.render.step_pod import step_pod
from kgen.systems.kfp.render.steps import Kind, bad_names
from kgen.systems.kfp.render.steps.container import ContainerStep
from kgen.systems.kfp.render.steps.python import PythonStep
from kgen.systems.kfp.render.wiring import Wiring, constant, task_name


class Placed(NamedTuple):
    """A step's pod, whatever it runs."""

    image: str
    resources: Json
    config: Json
    origins: Origins  # by path in the PipelineVersion


class PipelineRenderer:
    def __init__(self, ctx: Context, files: Files, key: str, pipeline: Pipeline) -> None:
        self.ctx = ctx
        self.files = files
        self.pipeline = pipeline
        self.at = Place(("pipelines", key))
        self.name = pipeline.name or key
        self.namespace = pipeline.namespace or ctx.config.namespace or ""
        self.kinds: dict[str, Kind] = {}  # of the steps that could be read
        self.placed: dict[str, Placed] = {}

    def render(self) -> None:
        ctx, pipeline = self.ctx, self.pipeline
        self._check_entry()
        order, problems = in_order({name: step.before for name, step in pipeline.steps.items()}, self.at / "steps")
        graph = Graph([self._read(name, pipeline.steps[name]) for name in order], pipeline.params)
        wiring = Wiring(graph, {name: kind.ports for name, kind in self.kinds.items()}, pipeline.params)
        spec = self._spec(graph, wiring)
        configs = {f"exec-{self._label(name)}": self.placed[name].config for name in self.kinds}
        platform = ir.platform_spec(configs, kubernetes.pipeline_config(pipeline.keep_pods))
        version = versions.version_object(ctx, pipeline, self.at.path, self.name, spec, platform, self._origins(spec))
        self._add_files_and_pods(version)
        ctx.pipelines.append(version)
        if ctx.config.cluster.kfp.store == "kubernetes":
            ctx.objects += versions.stored(ctx, pipeline, self.at.path, self.name, version)
        ctx.problems += [*problems, *graph.problems, *wiring.problems, *params.lost_digits(ctx.source.data, self.at)]
        if len(self.kinds) == len(pipeline.steps):
            ctx.problems += params.unused(pipeline, graph, self.at)
        ctx.problems += lost_results(graph, self.kinds)
        ctx.problems += [problem for kind in self.kinds.values() for problem in kind.problems]

    def _check_entry(self) -> None:
        problems, pipeline = self.ctx.problems, self.pipeline
        if not ir.PIPELINE_NAME.fullmatch(self.name):
            at = self.at / "name" if pipeline.name else self.at._replace(key=True)
            help = (
                f"use lower-case letters, digits and -, or keep the key and set name: {names.as_dns_label(self.name)}"
            )
            problems.append(error("pipeline/bad-name", at, f"KFP refuses {self.name!r} as a pipeline's name", help))
        if not pipeline.steps:
            help = "add one, such as steps: {train: {python: steps.py:train, image: python:3.11}}"
            problems.append(error("pipeline/no-steps", self.at._replace(key=True), "this pipeline has no steps", help))
        problems += bad_names(
            "a param", [(name, (self.at / "params" / name)._replace(key=True)) for name in pipeline.params]
        )
        taken: dict[tuple[str, str], str] = {}
        for name in pipeline.steps:
            at = (self.at / "steps" / name)._replace(key=True)
            problems += bad_names("a step", [(name, at)])
            task = task_name(name)
            for key in (("component", self._label(name)), ("task", task), ("task", f"{task}-driver")):
                if (other := taken.setdefault(key, name)) != name:
                    message = f"the steps {other} and {name} would both have a {key[0]} named {key[1]} in KFP"
                    problems.append(error("pipeline/bad-name", at, message, "rename one"))
                    break

    def _label(self, step: str) -> str:
        """The SDK takes a pipeline that has a component of its own name for that component alone."""
        label = names.as_dns_label(step)
        return f"{label}-step" if label == names.as_dns_label(self.name) else label

    def _read(self, name: str, step: Step) -> Node:
        at = self.at / "steps" / name
        self.ctx.problems += bad_names("an output", [(out, at / "outputs" / i) for i, out in enumerate(step.outputs)])
        inputs = {argument: self._input(value, at / "inputs" / argument) for argument, value in step.inputs.items()}
        try:
            kind = self.kinds[name] = self._kind(step, at)
        except Invalid as invalid:
            self.ctx.problems += invalid.problems
            self.placed[name] = self._place(name, step, at, None)
            return Node(name, at, {}, step.outputs, inputs, step.after, True, outputs_known=not step.component)
        self.placed[name] = self._place(name, step, at, kind)
        arguments = {argument: port.required for argument, port in kind.ports.inputs.items()}
        return Node(name, at, arguments, list(kind.ports.outputs), inputs, step.after, kind.takes_any, kind.defined)

    def _input(self, value: object, at: Place) -> str | Constant:
        if isinstance(value, str):
            return value
        if isinstance(value, dict) and value.keys() <= {"value"}:
            return Constant(value.get("value"))
        message = "an input is a name, STEP.OUTPUT, or {value: ...}"
        self.ctx.problems.append(error("pipeline/unknown-input", at, message, "for a constant, write {value: ...}"))
        return Constant(value)

    def _kind(self, step: Step, at: Place) -> Kind:
        if step.python and step.component:
            message, help = "a step is either python or component", "remove one; null removes an inherited key"
            raise Invalid(error("pipeline/unclear-step", at / "component", message, help))
        if step.component:
            from kgen.systems.kfp.render.steps.component import ComponentStep

            return ComponentStep(step, at, self.files)
        if step.python:
            return PythonStep(step, at, self.files)
        if step.command:
            return ContainerStep(step, at, self.files)
        if step.args:
            message, help = "this step has only args, and KFP never runs an image's entrypoint", "add command"
            raise Invalid(error("pipeline/unclear-step", at._replace(key=True), message, help))
        help = "give it python: FILE:FUNCTION, or image with command, or component: FILE"
        raise Invalid(error("pipeline/unclear-step", at._replace(key=True), "this step has nothing to run", help))

    def _place(self, name: str, step: Step, at: Place, kind: Kind | None) -> Placed:
        ctx = self.ctx
        placement, sizing = place(ctx, step, at.path, self.namespace), size(ctx, step, at.path)
        ctx.problems += kubernetes.problems(step, at, sizing)
        own = kind.image if kind else ""
        image = ctx.images.pinned(own) or (ctx.image(step.image, (*at.path, "image")) if step.image else "")
        if kind and not image:
            help = "add one to the step or to defaults, such as image: python:3.11"
            ctx.problems.append(error("pipeline/no-image", at._replace(key=True), "this step has no image", help))
        if kind and step.storage_class and not kubernetes.scratch_size(step):
            kind.refuse("storageClass", "the step has no scratch volume", "add resources.disk, or remove it")
        resources, resource_origins = kubernetes.resources(sizing)
        if isinstance(kind, PythonStep):
            slot = mapping(resources, "accelerator")
            has_gpu = names.is_extended_resource(slot.get("resourceType", "")) and slot["resourceCount"] != "0"
            kind.read_packages(
                image, self._architectures(step, placement), kubernetes.scratch_size(step), has_gpu=has_gpu
            )
            kind.check_image(image, ctx.images)
            if ctx.config.pin.packages:
                from kgen.systems.kfp.render.packages.locked import pinned

                kind.packages = pinned(kind.packages, image, ctx.images)
        config = kubernetes.ExecutorConfig(step, at.path, placement, ctx.config.cluster.kfp.version)
        label = f"exec-{self._label(name)}"
        container = (*ir.EXECUTORS, label, "container")
        origins = {(*ir.CONFIGS, label, *path): origin for path, origin in config.origins.items()}
        origins |= {(*container, "resources", *path): origin for path, origin in resource_origins.items()}
        origins[container] = at.path
        origins[*container, "image"] = (*at.path, "component" if own else "image")
        return Placed(image, resources, config.fields, origins)

    def _architectures(self, step: Step, placement: Placement) -> tuple[str, ...]:
        """Those that the step is sent to. None where it may land on nodes of unknown architecture."""
        if selected := mapping(placement.spec, "nodeSelector").get(names.ARCH_LABEL):
            return (selected,)
        found = [self.ctx.config.platforms[name].selector.get(names.ARCH_LABEL, "") for name in step.platform]
        return tuple(sorted(set(found))) if all(found) else ()

    def _spec(self, graph: Graph, wiring: Wiring) -> Json:
        tasks, components, executors = {}, {}, {}
        for name, kind in self.kinds.items():
            label, placed = self._label(name), self.placed[name]
            wires = {key: constant(value) for key, value in kind.defaults.items()} | wiring.wires[name]
            body, wires = ir.keyed_by_settings(kind.step, kind.body(wires, wiring.values[name]), wires)
            tasks[task_name(name)] = ir.task(name, label, kind.step, wires, graph.waits[name])
            components[f"comp-{label}"] = ir.component(label, body)
            env = kubernetes.scratch_env(kind.step) | body.env
            # A Python step sets some values itself. Their names are still the pod's, and get its rules.
            env |= {variable: "" for variable in kind.step.env if variable not in env}
            executors[f"exec-{label}"] = ir.executor(placed.image, body, env, placed.resources)
        root = ir.root(self.pipeline.params, wiring.unset, tasks)
        return ir.pipeline_spec(self.name, self.pipeline.description, root, components, executors)

    def _origins(self, spec: Json) -> Origins:
        """By path in the PipelineVersion."""
        origins: Origins = {
            (*ir.SPEC, "root", "inputDefinitions", "parameters"): (*self.at.path, "params"),
            (*ir.KUBERNETES, "pipelineConfig"): (*self.at.path, "keepPods"),
        }
        for name, kind in self.kinds.items():
            at, label, task = kind.at.path, self._label(name), (*ir.TASKS, task_name(name))
            container = (*ir.EXECUTORS, f"exec-{label}", "container")
            origins |= self.placed[name].origins
            origins |= {task: at, (*task, "retryPolicy"): (*at, "retries")}
            if kind.step.component:
                paths = (*ir.SPEC, "components", f"comp-{label}"), (*container, "command"), (*container, "args")
                origins |= dict.fromkeys(paths, (*at, "component"))
            for index, variable in entries(spec, *container[len(ir.SPEC) :], "env"):
                origins[*container, "env", index] = (*at, "env", variable["name"])
        return origins

    def _add_files_and_pods(self, version: Object) -> None:
        """From the patched version, so that every form of the pipeline says the same."""
        folder = f"kfp/{self.name}"
        spec, platform = mapping(version.body, *ir.SPEC), mapping(version.body, *ir.PLATFORM)
        self.ctx.files.append(File(f"{folder}/pipeline.yaml", (spec, platform) if platform else (spec,)))
        containers = {label: mapping(each, "container") for label, each in mapping(version.body, *ir.EXECUTORS).items()}
        added = dict(containers)  # by a patch
        for name, kind in self.kinds.items():
            definition, executor = ir.executor_of(spec, name)
            if not (container := containers.get(executor)):
                continue
            added.pop(executor, None)
            alone = ir.component_spec(names.as_dns_label(task_name(name)), definition, container)
            self.ctx.files.append(File(f"{folder}/components/{name}.yaml", (alone,)))
            pod = step_pod(name, self.namespace, version, executor)
            pod.platforms = kind.step.platform
            pod.packages = kind.packages if isinstance(kind, PythonStep) else None
            self.ctx.pods.append(pod)
        self.ctx.pods += [step_pod(label, self.namespace, version, label) for label in added if added[label]]
