# Written by kgen. Edit kgen.yaml and run `kgen render`; changes made here are lost.
apiVersion: pipelines.kubeflow.org/v2beta1
kind: PipelineVersion
metadata:
  name: digits-1a907c6f91
  namespace: research
  labels:
    app.kubernetes.io/managed-by: kgen
    kgen/environment: prod
  annotations:
    argocd.argoproj.io/sync-wave: "5"
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
spec:
  displayName: digits-1a907c6f91
  pipelineName: digits
  pipelineSpec:
    schemaVersion: "2.1.0"
    pipelineInfo:
      name: digits
    root:
      inputDefinitions:
        parameters:
          seed:
            parameterType: NUMBER_INTEGER
            defaultValue: 7
            isOptional: true
          trees:
            parameterType: NUMBER_INTEGER
            defaultValue: 50
            isOptional: true
      dag:
        tasks:
          load:
            taskInfo:
              name: load
            componentRef:
              name: comp-load
            cachingOptions:
              enableCache: false
            retryPolicy:
              maxRetryCount: 1
              backoffMaxDuration: "31536000s"
          split:
            taskInfo:
              name: split
            componentRef:
              name: comp-split
            dependentTasks:
            - load
            inputs:
              artifacts:
                x:
                  taskOutputArtifact:
                    producerTask: load
                    outputArtifactKey: x
                "y":
                  taskOutputArtifact:
                    producerTask: load
                    outputArtifactKey: "y"
              parameters:
                seed:
                  componentInputParameter: seed
            cachingOptions:
              enableCache: false
            retryPolicy:
              maxRetryCount: 1
              backoffMaxDuration: "31536000s"
          train:
            taskInfo:
              name: train
            componentRef:
              name: comp-train
            dependentTasks:
            - split
            inputs:
              artifacts:
                x:
                  taskOutputArtifact:
                    producerTask: split
                    outputArtifactKey: x
                "y":
                  taskOutputArtifact:
                    producerTask: split
                    outputArtifactKey: "y"
              parameters:
                trees:
                  componentInputParameter: trees
                seed:
                  componentInputParameter: seed
            cachingOptions:
              enableCache: false
            retryPolicy:
              maxRetryCount: 1
              backoffMaxDuration: "31536000s"
          score:
            taskInfo:
              name: score
            componentRef:
              name: comp-score
            dependentTasks:
            - split
            - train
            inputs:
              artifacts:
                model:
                  taskOutputArtifact:
                    producerTask: train
                    outputArtifactKey: model
                x_test:
                  taskOutputArtifact:
                    producerTask: split
                    outputArtifactKey: x_test
                y_test:
                  taskOutputArtifact:
                    producerTask: split
                    outputArtifactKey: y_test
            cachingOptions:
              enableCache: false
            retryPolicy:
              maxRetryCount: 1
              backoffMaxDuration: "31536000s"
    components:
      comp-load:
        executorLabel: exec-load
        outputDefinitions:
          artifacts:
            x:
              artifactType:
                schemaTitle: system.Artifact
                schemaVersion: "0.0.1"
            "y":
              artifactType:
                schemaTitle: system.Artifact
                schemaVersion: "0.0.1"
      comp-split:
        executorLabel: exec-split
        inputDefinitions:
          artifacts:
            x:
              artifactType:
                schemaTitle: system.Artifact
                schemaVersion: "0.0.1"
            "y":
              artifactType:
                schemaTitle: system.Artifact
                schemaVersion: "0.0.1"
          parameters:
            seed:
              parameterType: NUMBER_INTEGER
        outputDefinitions:
          artifacts:
            x:
              artifactType:
                schemaTitle: system.Artifact
                schemaVersion: "0.0.1"
            x_test:
              artifactType:
                schemaTitle: system.Artifact
                schemaVersion: "0.0.1"
            "y":
              artifactType:
                schemaTitle: system.Artifact
                schemaVersion: "0.0.1"
            y_test:
              artifactType:
                schemaTitle: system.Artifact
                schemaVersion: "0.0.1"
      comp-train:
        executorLabel: exec-train
        inputDefinitions:
          artifacts:
            x:
              artifactType:
                schemaTitle: system.Artifact
                schemaVersion: "0.0.1"
            "y":
              artifactType:
                schemaTitle: system.Artifact
                schemaVersion: "0.0.1"
          parameters:
            trees:
              parameterType: NUMBER_INTEGER
            seed:
              parameterType: NUMBER_INTEGER
        outputDefinitions:
          artifacts:
            model:
              artifactType:
                schemaTitle: system.Artifact
                schemaVersion: "0.0.1"
      comp-score:
        executorLabel: exec-score
        inputDefinitions:
          artifacts:
            model:
              artifactType:
                schemaTitle: system.Artifact
                schemaVersion: "0.0.1"
            x_test:
              artifactType:
                schemaTitle: system.Artifact
                schemaVersion: "0.0.1"
            y_test:
              artifactType:
                schemaTitle: system.Artifact
                schemaVersion: "0.0.1"
        outputDefinitions:
          artifacts:
            accuracy:
              artifactType:
                schemaTitle: system.Artifact
                schemaVersion: "0.0.1"
    deploymentSpec:
      executors:
        exec-load:
          container:
            image: python:3.12
            resources:
              resourceCpuRequest: "1"
              resourceMemoryRequest: "2Gi"
              resourceCpuLimit: "1"
              resourceMemoryLimit: "2Gi"
            command:
            - python3
            - "-uc"
            - |
              from __future__ import annotations
              import importlib.util
              import json
              import os
              import subprocess
              import sys
              import tempfile
              import venv
              from pathlib import Path
              from urllib.parse import unquote
              def run(*command: str) -> None:
                  status = subprocess.call(command)
                  if status:
                      sys.exit(status if status > 0 else 128 - status)
              def overlay(folder: str) -> str:
                  venv.create(folder, symlinks=True)
                  lines = [f"import site; site.addsitedir({path!a})\n" for path in sys.path if path.endswith("-packages")]
                  (next(Path(folder).glob("lib/*/site-packages")) / "image.pth").write_text("".join(lines))
                  os.environ["PATH"] = folder + "/bin:" + os.environ.get("PATH", os.defpath)
                  python = folder + "/bin/python"
                  if not importlib.util.find_spec("pip"):
                      run(python, "-m", "ensurepip")
                  return python
              def main(plan_text: str, *command: str) -> None:
                  plan = json.loads(unquote(plan_text))
                  os.environ.update(plan.get("env", {}))
                  wanted = os.environ.get("TMPDIR")
                  if wanted and os.path.abspath(wanted) != tempfile.gettempdir():
                      print(f"kgen: cannot write to {wanted}, so packages go to {tempfile.gettempdir()}", file=sys.stderr)
                  with tempfile.TemporaryDirectory(prefix="kgen-") as folder:
                      pip = [overlay(folder), "-m", "pip", "install", "--no-cache-dir", "--disable-pip-version-check", "--no-input"]
                      for call in plan["pip"]:
                          options = call.pop("options", [])
                          for kind, lines in call.items():
                              Path(folder, kind).write_text("\n".join(lines), encoding="utf-8-sig")
                              options.append(f"--{kind}={folder}/{kind}")
                          run(*pip, "--progress-bar=off", *options)
                      run(*command)
              if __name__ == "__main__":
                  main(*sys.argv[1:])
            - "{\"pip\": [{\"requirement\": [\"scikit-learn\"]}]}"
            - python
            - "-uc"
            - |
              from __future__ import annotations
              import ast
              import importlib
              import inspect
              import json
              import os
              import pickle
              import shutil
              import sys
              import tempfile
              from pathlib import Path
              from typing import Any
              from urllib.parse import quote, unquote
              LOCAL_RUNNER = 'kfp.dsl.executor_main "$program_path/ephemeral_component.py" "$@"'
              FILES: dict[str, tuple[str, str]] = {}
              def owners(name: str, attribute: str) -> list[str]:
                  return [key for key in FILES if FILES[key][0] == name and hasattr(sys.modules[key], attribute)]
              def module(name: str, source: str) -> Any:
                  alias = next((key for key in FILES if FILES[key] == (name, source)), f"{name}_{len(FILES)}" if FILES else name)
                  lines = source.split("\n")
                  for node in reversed(ast.parse(source).body):
                      defined = getattr(node.targets[0], "id", "") if isinstance(node, ast.Assign) else getattr(node, "name", "")
                      for key in owners(name, defined)[:1]:
                          if inspect.isclass(getattr(sys.modules[key], defined)):
                              lines.insert(node.end_lineno or 0, f"from {key} import {defined}")
                  FILES[alias] = (name, source)
                  Path(folder, alias + ".py").write_text("\n".join(lines), encoding="utf-8")
                  importlib.invalidate_caches()
                  return importlib.import_module(alias)
              def find(name: str, source: str, attribute: str) -> Any:
                  parts = attribute.split(".")
                  loaded = owners(name, parts[0])
                  found = sys.modules[loaded[0]] if loaded else module(name, source)
                  for part in parts:
                      found = getattr(found, part)
                  return found
              class Pickler(pickle.Pickler):
                  def reducer_override(self, value: Any) -> Any:
                      wraps = callable(value) and inspect.getattr_static(value, "__wrapped__", None) is not None
                      if (wraps or inspect.isclass(value) or inspect.isfunction(value)) and getattr(value, "__module__", "") in FILES:
                          name = getattr(value, "__qualname__", "")
                          found: Any = sys.modules[value.__module__]
                          for part in name.split("."):
                              found = getattr(found, part, None)
                          if found is value:
                              return find, (*FILES[value.__module__], name)
                      return NotImplemented
              def plain(value: Any, seen: set[int]) -> bool:
                  if type(value) not in (list, dict):
                      return value is None or type(value) in (bool, int, float, str)
                  if id(value) in seen or (type(value) is dict and any(type(key) is not str for key in value)):
                      return False
                  seen.add(id(value))
                  return all(plain(item, seen) for item in (value.values() if type(value) is dict else value))
              def save(value: Any, path: Path, mounts: list[str]) -> str:
                  path.parent.mkdir(parents=True, exist_ok=True)
                  if isinstance(value, Path) and value.exists() and not any(f"{value.resolve()}/".startswith(m) for m in mounts):
                      shutil.copytree(value, path, dirs_exist_ok=True) if value.is_dir() else shutil.copyfile(value, path)
                      return ("folder:" if value.is_dir() else "file:") + quote(Path(os.path.abspath(value)).name)
                  with path.open("wb") as file:
                      if type(value) in (bytes, str):
                          file.write(value if type(value) is bytes else value.encode("utf-8", "surrogatepass"))
                          return type(value).__name__
                      if plain(value, set()):
                          file.write(json.dumps(value).encode())
                          return "json"
                      numpy = sys.modules.get("numpy")
                      if numpy and type(value) is numpy.ndarray and not value.dtype.hasobject:
                          numpy.save(file, value)
                          return "npy"
                      try:
                          Pickler(file, 4).dump(value)
                      except (pickle.PicklingError, AttributeError, TypeError) as error:
                          try:
                              cloudpickle = importlib.import_module("cloudpickle")
                          except ImportError:
                              sys.exit(f"kgen: cannot save the output {path.name}: {error}. Try adding cloudpickle to packages.")
                          for name in FILES:
                              cloudpickle.register_pickle_by_value(sys.modules[name])
                          file.seek(0)
                          file.truncate()
                          cloudpickle.dump(value, file, 4)
                  return "pickle"
              def load(path: Path, form: str) -> Any:
                  form, _, name = form.partition(":")
                  if form == "folder":
                      path.mkdir(parents=True, exist_ok=True)
                  if name:
                      link = Path(tempfile.mkdtemp(dir=folder), unquote(name))
                      link.symlink_to(path.absolute())
                      return link
                  if form == "npy":
                      return importlib.import_module("numpy").load(path)
                  if form == "pickle":
                      with path.open("rb") as file:
                          return pickle.load(file)
                  if form == "str":
                      return path.read_bytes().decode("utf-8", "surrogatepass")
                  return path.read_bytes() if form == "bytes" else json.loads(path.read_bytes()) if form == "json" else path
              def cast(value: Any, like: Any) -> Any:
                  if isinstance(value, dict):
                      return {key: cast(item, like.get(key) if isinstance(like, dict) else None) for key, item in value.items()}
                  if isinstance(value, list):
                      likes = like if isinstance(like, list) and like else [None]
                      return [cast(item, likes[min(index, len(likes) - 1)]) for index, item in enumerate(value)]
                  if type(value) in (int, float):
                      return float(value) if isinstance(like, float) or value % 1 else int(value)
                  return value
              def call(function: Any, arguments: dict[str, Any], positional: list[str]) -> Any:
                  first = [
                      arguments.pop(name) if name in arguments else inspect.signature(function).parameters[name].default
                      for name in positional
                  ]
                  result = function(*first, **arguments)
                  if inspect.iscoroutine(result):
                      return importlib.import_module("asyncio").run(result)
                  return list(result) if inspect.isgenerator(result) else result
              def spread(result: Any, names: list[str]) -> list[Any]:
                  whole = isinstance(result, (str, bytes, set, frozenset)) or hasattr(result, "keys")
                  if len(names) < 2 or whole or not hasattr(result, "__iter__"):
                      return [result]
                  if set(getattr(result, "_fields", ())) == set(names):
                      return [getattr(result, name) for name in names]
                  return list(result)
              def simplified(value: Any) -> Any:
                  if isinstance(value, bytes):
                      return value.decode()
                  return value.tolist() if hasattr(value, "tolist") else str(value)
              def main(executor_input: str, plan_text: str, source: str, *paths: str) -> None:
                  task, plan, places = json.loads(executor_input), json.loads(unquote(plan_text)), map(Path, paths)
                  inputs, names = task.get("inputs", {}), plan.get("outputs", [])
                  os.environ.update(plan.get("env", {}))
                  sys.argv[1:] = plan.get("args", [])
                  function = getattr(module(plan["module"], unquote(source)), plan["function"])
                  arguments = {}
                  for name, value in inputs.get("parameterValues", {}).items():
                      stand_in, exact = plan.get("standIns", {}).get(name, (None, None))
                      arguments[name] = exact if value == stand_in else cast(value, plan.get("like", {}).get(name))
                  arguments.pop("kgen_settings", None)
                  for name in plan.get("files", []):
                      metadata = inputs["artifacts"][name]["artifacts"][0].get("metadata", {})
                      arguments[name] = load(next(places), metadata.get("kgen_format", ""))
                  result = call(function, arguments, plan.get("positional", []))
                  results = spread(result, names)
                  if names and len(results) != len(names):
                      sys.exit(f"kgen: the outputs are {', '.join(names)}, but {plan['function']} returned {len(results)} value(s)")
                  report: dict[str, Any] = {"artifacts": {}, "parameterValues": {}}
                  for index, name in enumerate(names):
                      uri = task["outputs"]["artifacts"][name]["artifacts"][0]["uri"]
                      metadata = {"kgen_format": save(results[index], next(places), plan.get("mounts", []))}
                      report["artifacts"][name] = {"artifacts": [{"name": name, "uri": uri, "metadata": metadata}]}
                  for key, (index, as_text) in plan.get("values", {}).items():
                      value = json.loads(json.dumps(results[index], default=simplified))
                      report["parameterValues"][key] = json.dumps(value) if as_text and not isinstance(value, str) else value
                  output = Path(task["outputs"]["outputFile"])
                  output.parent.mkdir(parents=True, exist_ok=True)
                  output.write_text(json.dumps(report))
              if __name__ == "__main__":
                  with tempfile.TemporaryDirectory(prefix="kgen-") as folder:
                      sys.path.insert(0, folder)
                      main(*sys.argv[1:])
            args:
            - "{{$}}"
            - "{\"module\": \"step____digits\", \"function\": \"load\", \"outputs\": [\"x\", \"y\"]}"
            - |
              from sklearn.datasets import load_digits

              def load():
                  return load_digits(return_X_y=True)
            - "{{$.outputs.artifacts['x'].path}}"
            - "{{$.outputs.artifacts['y'].path}}"
        exec-split:
          container:
            image: python:3.12
            resources:
              resourceCpuRequest: "1"
              resourceMemoryRequest: "2Gi"
              resourceCpuLimit: "1"
              resourceMemoryLimit: "2Gi"
            command:
            - python3
            - "-uc"
            - |
              from __future__ import annotations
              import importlib.util
              import json
              import os
              import subprocess
              import sys
              import tempfile
              import venv
              from pathlib import Path
              from urllib.parse import unquote
              def run(*command: str) -> None:
                  status = subprocess.call(command)
                  if status:
                      sys.exit(status if status > 0 else 128 - status)
              def overlay(folder: str) -> str:
                  venv.create(folder, symlinks=True)
                  lines = [f"import site; site.addsitedir({path!a})\n" for path in sys.path if path.endswith("-packages")]
                  (next(Path(folder).glob("lib/*/site-packages")) / "image.pth").write_text("".join(lines))
                  os.environ["PATH"] = folder + "/bin:" + os.environ.get("PATH", os.defpath)
                  python = folder + "/bin/python"
                  if not importlib.util.find_spec("pip"):
                      run(python, "-m", "ensurepip")
                  return python
              def main(plan_text: str, *command: str) -> None:
                  plan = json.loads(unquote(plan_text))
                  os.environ.update(plan.get("env", {}))
                  wanted = os.environ.get("TMPDIR")
                  if wanted and os.path.abspath(wanted) != tempfile.gettempdir():
                      print(f"kgen: cannot write to {wanted}, so packages go to {tempfile.gettempdir()}", file=sys.stderr)
                  with tempfile.TemporaryDirectory(prefix="kgen-") as folder:
                      pip = [overlay(folder), "-m", "pip", "install", "--no-cache-dir", "--disable-pip-version-check", "--no-input"]
                      for call in plan["pip"]:
                          options = call.pop("options", [])
                          for kind, lines in call.items():
                              Path(folder, kind).write_text("\n".join(lines), encoding="utf-8-sig")
                              options.append(f"--{kind}={folder}/{kind}")
                          run(*pip, "--progress-bar=off", *options)
                      run(*command)
              if __name__ == "__main__":
                  main(*sys.argv[1:])
            - "{\"pip\": [{\"requirement\": [\"scikit-learn\"]}]}"
            - python
            - "-uc"
            - |
              from __future__ import annotations
              import ast
              import importlib
              import inspect
              import json
              import os
              import pickle
              import shutil
              import sys
              import tempfile
              from pathlib import Path
              from typing import Any
              from urllib.parse import quote, unquote
              LOCAL_RUNNER = 'kfp.dsl.executor_main "$program_path/ephemeral_component.py" "$@"'
              FILES: dict[str, tuple[str, str]] = {}
              def owners(name: str, attribute: str) -> list[str]:
                  return [key for key in FILES if FILES[key][0] == name and hasattr(sys.modules[key], attribute)]
              def module(name: str, source: str) -> Any:
                  alias = next((key for key in FILES if FILES[key] == (name, source)), f"{name}_{len(FILES)}" if FILES else name)
                  lines = source.split("\n")
                  for node in reversed(ast.parse(source).body):
                      defined = getattr(node.targets[0], "id", "") if isinstance(node, ast.Assign) else getattr(node, "name", "")
                      for key in owners(name, defined)[:1]:
                          if inspect.isclass(getattr(sys.modules[key], defined)):
                              lines.insert(node.end_lineno or 0, f"from {key} import {defined}")
                  FILES[alias] = (name, source)
                  Path(folder, alias + ".py").write_text("\n".join(lines), encoding="utf-8")
                  importlib.invalidate_caches()
                  return importlib.import_module(alias)
              def find(name: str, source: str, attribute: str) -> Any:
                  parts = attribute.split(".")
                  loaded = owners(name, parts[0])
                  found = sys.modules[loaded[0]] if loaded else module(name, source)
                  for part in parts:
                      found = getattr(found, part)
                  return found
              class Pickler(pickle.Pickler):
                  def reducer_override(self, value: Any) -> Any:
                      wraps = callable(value) and inspect.getattr_static(value, "__wrapped__", None) is not None
                      if (wraps or inspect.isclass(value) or inspect.isfunction(value)) and getattr(value, "__module__", "") in FILES:
                          name = getattr(value, "__qualname__", "")
                          found: Any = sys.modules[value.__module__]
                          for part in name.split("."):
                              found = getattr(found, part, None)
                          if found is value:
                              return find, (*FILES[value.__module__], name)
                      return NotImplemented
              def plain(value: Any, seen: set[int]) -> bool:
                  if type(value) not in (list, dict):
                      return value is None or type(value) in (bool, int, float, str)
                  if id(value) in seen or (type(value) is dict and any(type(key) is not str for key in value)):
                      return False
                  seen.add(id(value))
                  return all(plain(item, seen) for item in (value.values() if type(value) is dict else value))
              def save(value: Any, path: Path, mounts: list[str]) -> str:
                  path.parent.mkdir(parents=True, exist_ok=True)
                  if isinstance(value, Path) and value.exists() and not any(f"{value.resolve()}/".startswith(m) for m in mounts):
                      shutil.copytree(value, path, dirs_exist_ok=True) if value.is_dir() else shutil.copyfile(value, path)
                      return ("folder:" if value.is_dir() else "file:") + quote(Path(os.path.abspath(value)).name)
                  with path.open("wb") as file:
                      if type(value) in (bytes, str):
                          file.write(value if type(value) is bytes else value.encode("utf-8", "surrogatepass"))
                          return type(value).__name__
                      if plain(value, set()):
                          file.write(json.dumps(value).encode())
                          return "json"
                      numpy = sys.modules.get("numpy")
                      if numpy and type(value) is numpy.ndarray and not value.dtype.hasobject:
                          numpy.save(file, value)
                          return "npy"
                      try:
                          Pickler(file, 4).dump(value)
                      except (pickle.PicklingError, AttributeError, TypeError) as error:
                          try:
                              cloudpickle = importlib.import_module("cloudpickle")
                          except ImportError:
                              sys.exit(f"kgen: cannot save the output {path.name}: {error}. Try adding cloudpickle to packages.")
                          for name in FILES:
                              cloudpickle.register_pickle_by_value(sys.modules[name])
                          file.seek(0)
                          file.truncate()
                          cloudpickle.dump(value, file, 4)
                  return "pickle"
              def load(path: Path, form: str) -> Any:
                  form, _, name = form.partition(":")
                  if form == "folder":
                      path.mkdir(parents=True, exist_ok=True)
                  if name:
                      link = Path(tempfile.mkdtemp(dir=folder), unquote(name))
                      link.symlink_to(path.absolute())
                      return link
                  if form == "npy":
                      return importlib.import_module("numpy").load(path)
                  if form == "pickle":
                      with path.open("rb") as file:
                          return pickle.load(file)
                  if form == "str":
                      return path.read_bytes().decode("utf-8", "surrogatepass")
                  return path.read_bytes() if form == "bytes" else json.loads(path.read_bytes()) if form == "json" else path
              def cast(value: Any, like: Any) -> Any:
                  if isinstance(value, dict):
                      return {key: cast(item, like.get(key) if isinstance(like, dict) else None) for key, item in value.items()}
                  if isinstance(value, list):
                      likes = like if isinstance(like, list) and like else [None]
                      return [cast(item, likes[min(index, len(likes) - 1)]) for index, item in enumerate(value)]
                  if type(value) in (int, float):
                      return float(value) if isinstance(like, float) or value % 1 else int(value)
                  return value
              def call(function: Any, arguments: dict[str, Any], positional: list[str]) -> Any:
                  first = [
                      arguments.pop(name) if name in arguments else inspect.signature(function).parameters[name].default
                      for name in positional
                  ]
                  result = function(*first, **arguments)
                  if inspect.iscoroutine(result):
                      return importlib.import_module("asyncio").run(result)
                  return list(result) if inspect.isgenerator(result) else result
              def spread(result: Any, names: list[str]) -> list[Any]:
                  whole = isinstance(result, (str, bytes, set, frozenset)) or hasattr(result, "keys")
                  if len(names) < 2 or whole or not hasattr(result, "__iter__"):
                      return [result]
                  if set(getattr(result, "_fields", ())) == set(names):
                      return [getattr(result, name) for name in names]
                  return list(result)
              def simplified(value: Any) -> Any:
                  if isinstance(value, bytes):
                      return value.decode()
                  return value.tolist() if hasattr(value, "tolist") else str(value)
              def main(executor_input: str, plan_text: str, source: str, *paths: str) -> None:
                  task, plan, places = json.loads(executor_input), json.loads(unquote(plan_text)), map(Path, paths)
                  inputs, names = task.get("inputs", {}), plan.get("outputs", [])
                  os.environ.update(plan.get("env", {}))
                  sys.argv[1:] = plan.get("args", [])
                  function = getattr(module(plan["module"], unquote(source)), plan["function"])
                  arguments = {}
                  for name, value in inputs.get("parameterValues", {}).items():
                      stand_in, exact = plan.get("standIns", {}).get(name, (None, None))
                      arguments[name] = exact if value == stand_in else cast(value, plan.get("like", {}).get(name))
                  arguments.pop("kgen_settings", None)
                  for name in plan.get("files", []):
                      metadata = inputs["artifacts"][name]["artifacts"][0].get("metadata", {})
                      arguments[name] = load(next(places), metadata.get("kgen_format", ""))
                  result = call(function, arguments, plan.get("positional", []))
                  results = spread(result, names)
                  if names and len(results) != len(names):
                      sys.exit(f"kgen: the outputs are {', '.join(names)}, but {plan['function']} returned {len(results)} value(s)")
                  report: dict[str, Any] = {"artifacts": {}, "parameterValues": {}}
                  for index, name in enumerate(names):
                      uri = task["outputs"]["artifacts"][name]["artifacts"][0]["uri"]
                      metadata = {"kgen_format": save(results[index], next(places), plan.get("mounts", []))}
                      report["artifacts"][name] = {"artifacts": [{"name": name, "uri": uri, "metadata": metadata}]}
                  for key, (index, as_text) in plan.get("values", {}).items():
                      value = json.loads(json.dumps(results[index], default=simplified))
                      report["parameterValues"][key] = json.dumps(value) if as_text and not isinstance(value, str) else value
                  output = Path(task["outputs"]["outputFile"])
                  output.parent.mkdir(parents=True, exist_ok=True)
                  output.write_text(json.dumps(report))
              if __name__ == "__main__":
                  with tempfile.TemporaryDirectory(prefix="kgen-") as folder:
                      sys.path.insert(0, folder)
                      main(*sys.argv[1:])
            args:
            - "{{$}}"
            - "{\"module\": \"step____digits\", \"function\": \"split\", \"files\": [\"x\", \"y\"], \"outputs\": [\"x\", \"x_test\", \"y\", \"y_test\"]}"
            - |
              from sklearn.model_selection import train_test_split
              TEST_SHARE = 0.2

              def split(x, y, seed):
                  return train_test_split(x, y, test_size=TEST_SHARE, random_state=seed)
            - "{{$.inputs.artifacts['x'].path}}"
            - "{{$.inputs.artifacts['y'].path}}"
            - "{{$.outputs.artifacts['x'].path}}"
            - "{{$.outputs.artifacts['x_test'].path}}"
            - "{{$.outputs.artifacts['y'].path}}"
            - "{{$.outputs.artifacts['y_test'].path}}"
        exec-train:
          container:
            image: python:3.12
            resources:
              resourceCpuRequest: "1"
              resourceMemoryRequest: "2Gi"
              resourceCpuLimit: "1"
              resourceMemoryLimit: "2Gi"
            command:
            - python3
            - "-uc"
            - |
              from __future__ import annotations
              import importlib.util
              import json
              import os
              import subprocess
              import sys
              import tempfile
              import venv
              from pathlib import Path
              from urllib.parse import unquote
              def run(*command: str) -> None:
                  status = subprocess.call(command)
                  if status:
                      sys.exit(status if status > 0 else 128 - status)
              def overlay(folder: str) -> str:
                  venv.create(folder, symlinks=True)
                  lines = [f"import site; site.addsitedir({path!a})\n" for path in sys.path if path.endswith("-packages")]
                  (next(Path(folder).glob("lib/*/site-packages")) / "image.pth").write_text("".join(lines))
                  os.environ["PATH"] = folder + "/bin:" + os.environ.get("PATH", os.defpath)
                  python = folder + "/bin/python"
                  if not importlib.util.find_spec("pip"):
                      run(python, "-m", "ensurepip")
                  return python
              def main(plan_text: str, *command: str) -> None:
                  plan = json.loads(unquote(plan_text))
                  os.environ.update(plan.get("env", {}))
                  wanted = os.environ.get("TMPDIR")
                  if wanted and os.path.abspath(wanted) != tempfile.gettempdir():
                      print(f"kgen: cannot write to {wanted}, so packages go to {tempfile.gettempdir()}", file=sys.stderr)
                  with tempfile.TemporaryDirectory(prefix="kgen-") as folder:
                      pip = [overlay(folder), "-m", "pip", "install", "--no-cache-dir", "--disable-pip-version-check", "--no-input"]
                      for call in plan["pip"]:
                          options = call.pop("options", [])
                          for kind, lines in call.items():
                              Path(folder, kind).write_text("\n".join(lines), encoding="utf-8-sig")
                              options.append(f"--{kind}={folder}/{kind}")
                          run(*pip, "--progress-bar=off", *options)
                      run(*command)
              if __name__ == "__main__":
                  main(*sys.argv[1:])
            - "{\"pip\": [{\"requirement\": [\"scikit-learn\"]}]}"
            - python
            - "-uc"
            - |
              from __future__ import annotations
              import ast
              import importlib
              import inspect
              import json
              import os
              import pickle
              import shutil
              import sys
              import tempfile
              from pathlib import Path
              from typing import Any
              from urllib.parse import quote, unquote
              LOCAL_RUNNER = 'kfp.dsl.executor_main "$program_path/ephemeral_component.py" "$@"'
              FILES: dict[str, tuple[str, str]] = {}
              def owners(name: str, attribute: str) -> list[str]:
                  return [key for key in FILES if FILES[key][0] == name and hasattr(sys.modules[key], attribute)]
              def module(name: str, source: str) -> Any:
                  alias = next((key for key in FILES if FILES[key] == (name, source)), f"{name}_{len(FILES)}" if FILES else name)
                  lines = source.split("\n")
                  for node in reversed(ast.parse(source).body):
                      defined = getattr(node.targets[0], "id", "") if isinstance(node, ast.Assign) else getattr(node, "name", "")
                      for key in owners(name, defined)[:1]:
                          if inspect.isclass(getattr(sys.modules[key], defined)):
                              lines.insert(node.end_lineno or 0, f"from {key} import {defined}")
                  FILES[alias] = (name, source)
                  Path(folder, alias + ".py").write_text("\n".join(lines), encoding="utf-8")
                  importlib.invalidate_caches()
                  return importlib.import_module(alias)
              def find(name: str, source: str, attribute: str) -> Any:
                  parts = attribute.split(".")
                  loaded = owners(name, parts[0])
                  found = sys.modules[loaded[0]] if loaded else module(name, source)
                  for part in parts:
                      found = getattr(found, part)
                  return found
              class Pickler(pickle.Pickler):
                  def reducer_override(self, value: Any) -> Any:
                      wraps = callable(value) and inspect.getattr_static(value, "__wrapped__", None) is not None
                      if (wraps or inspect.isclass(value) or inspect.isfunction(value)) and getattr(value, "__module__", "") in FILES:
                          name = getattr(value, "__qualname__", "")
                          found: Any = sys.modules[value.__module__]
                          for part in name.split("."):
                              found = getattr(found, part, None)
                          if found is value:
                              return find, (*FILES[value.__module__], name)
                      return NotImplemented
              def plain(value: Any, seen: set[int]) -> bool:
                  if type(value) not in (list, dict):
                      return value is None or type(value) in (bool, int, float, str)
                  if id(value) in seen or (type(value) is dict and any(type(key) is not str for key in value)):
                      return False
                  seen.add(id(value))
                  return all(plain(item, seen) for item in (value.values() if type(value) is dict else value))
              def save(value: Any, path: Path, mounts: list[str]) -> str:
                  path.parent.mkdir(parents=True, exist_ok=True)
                  if isinstance(value, Path) and value.exists() and not any(f"{value.resolve()}/".startswith(m) for m in mounts):
                      shutil.copytree(value, path, dirs_exist_ok=True) if value.is_dir() else shutil.copyfile(value, path)
                      return ("folder:" if value.is_dir() else "file:") + quote(Path(os.path.abspath(value)).name)
                  with path.open("wb") as file:
                      if type(value) in (bytes, str):
                          file.write(value if type(value) is bytes else value.encode("utf-8", "surrogatepass"))
                          return type(value).__name__
                      if plain(value, set()):
                          file.write(json.dumps(value).encode())
                          return "json"
                      numpy = sys.modules.get("numpy")
                      if numpy and type(value) is numpy.ndarray and not value.dtype.hasobject:
                          numpy.save(file, value)
                          return "npy"
                      try:
                          Pickler(file, 4).dump(value)
                      except (pickle.PicklingError, AttributeError, TypeError) as error:
                          try:
                              cloudpickle = importlib.import_module("cloudpickle")
                          except ImportError:
                              sys.exit(f"kgen: cannot save the output {path.name}: {error}. Try adding cloudpickle to packages.")
                          for name in FILES:
                              cloudpickle.register_pickle_by_value(sys.modules[name])
                          file.seek(0)
                          file.truncate()
                          cloudpickle.dump(value, file, 4)
                  return "pickle"
              def load(path: Path, form: str) -> Any:
                  form, _, name = form.partition(":")
                  if form == "folder":
                      path.mkdir(parents=True, exist_ok=True)
                  if name:
                      link = Path(tempfile.mkdtemp(dir=folder), unquote(name))
                      link.symlink_to(path.absolute())
                      return link
                  if form == "npy":
                      return importlib.import_module("numpy").load(path)
                  if form == "pickle":
                      with path.open("rb") as file:
                          return pickle.load(file)
                  if form == "str":
                      return path.read_bytes().decode("utf-8", "surrogatepass")
                  return path.read_bytes() if form == "bytes" else json.loads(path.read_bytes()) if form == "json" else path
              def cast(value: Any, like: Any) -> Any:
                  if isinstance(value, dict):
                      return {key: cast(item, like.get(key) if isinstance(like, dict) else None) for key, item in value.items()}
                  if isinstance(value, list):
                      likes = like if isinstance(like, list) and like else [None]
                      return [cast(item, likes[min(index, len(likes) - 1)]) for index, item in enumerate(value)]
                  if type(value) in (int, float):
                      return float(value) if isinstance(like, float) or value % 1 else int(value)
                  return value
              def call(function: Any, arguments: dict[str, Any], positional: list[str]) -> Any:
                  first = [
                      arguments.pop(name) if name in arguments else inspect.signature(function).parameters[name].default
                      for name in positional
                  ]
                  result = function(*first, **arguments)
                  if inspect.iscoroutine(result):
                      return importlib.import_module("asyncio").run(result)
                  return list(result) if inspect.isgenerator(result) else result
              def spread(result: Any, names: list[str]) -> list[Any]:
                  whole = isinstance(result, (str, bytes, set, frozenset)) or hasattr(result, "keys")
                  if len(names) < 2 or whole or not hasattr(result, "__iter__"):
                      return [result]
                  if set(getattr(result, "_fields", ())) == set(names):
                      return [getattr(result, name) for name in names]
                  return list(result)
              def simplified(value: Any) -> Any:
                  if isinstance(value, bytes):
                      return value.decode()
                  return value.tolist() if hasattr(value, "tolist") else str(value)
              def main(executor_input: str, plan_text: str, source: str, *paths: str) -> None:
                  task, plan, places = json.loads(executor_input), json.loads(unquote(plan_text)), map(Path, paths)
                  inputs, names = task.get("inputs", {}), plan.get("outputs", [])
                  os.environ.update(plan.get("env", {}))
                  sys.argv[1:] = plan.get("args", [])
                  function = getattr(module(plan["module"], unquote(source)), plan["function"])
                  arguments = {}
                  for name, value in inputs.get("parameterValues", {}).items():
                      stand_in, exact = plan.get("standIns", {}).get(name, (None, None))
                      arguments[name] = exact if value == stand_in else cast(value, plan.get("like", {}).get(name))
                  arguments.pop("kgen_settings", None)
                  for name in plan.get("files", []):
                      metadata = inputs["artifacts"][name]["artifacts"][0].get("metadata", {})
                      arguments[name] = load(next(places), metadata.get("kgen_format", ""))
                  result = call(function, arguments, plan.get("positional", []))
                  results = spread(result, names)
                  if names and len(results) != len(names):
                      sys.exit(f"kgen: the outputs are {', '.join(names)}, but {plan['function']} returned {len(results)} value(s)")
                  report: dict[str, Any] = {"artifacts": {}, "parameterValues": {}}
                  for index, name in enumerate(names):
                      uri = task["outputs"]["artifacts"][name]["artifacts"][0]["uri"]
                      metadata = {"kgen_format": save(results[index], next(places), plan.get("mounts", []))}
                      report["artifacts"][name] = {"artifacts": [{"name": name, "uri": uri, "metadata": metadata}]}
                  for key, (index, as_text) in plan.get("values", {}).items():
                      value = json.loads(json.dumps(results[index], default=simplified))
                      report["parameterValues"][key] = json.dumps(value) if as_text and not isinstance(value, str) else value
                  output = Path(task["outputs"]["outputFile"])
                  output.parent.mkdir(parents=True, exist_ok=True)
                  output.write_text(json.dumps(report))
              if __name__ == "__main__":
                  with tempfile.TemporaryDirectory(prefix="kgen-") as folder:
                      sys.path.insert(0, folder)
                      main(*sys.argv[1:])
            args:
            - "{{$}}"
            - "{\"module\": \"step____digits\", \"function\": \"train\", \"files\": [\"x\", \"y\"], \"outputs\": [\"model\"]}"
            - |
              from sklearn.ensemble import RandomForestClassifier

              def train(x, y, trees, seed):
                  return RandomForestClassifier(trees, random_state=seed).fit(x, y)
            - "{{$.inputs.artifacts['x'].path}}"
            - "{{$.inputs.artifacts['y'].path}}"
            - "{{$.outputs.artifacts['model'].path}}"
        exec-score:
          container:
            image: python:3.12
            resources:
              resourceCpuRequest: "1"
              resourceMemoryRequest: "2Gi"
              resourceCpuLimit: "1"
              resourceMemoryLimit: "2Gi"
            command:
            - python3
            - "-uc"
            - |
              from __future__ import annotations
              import importlib.util
              import json
              import os
              import subprocess
              import sys
              import tempfile
              import venv
              from pathlib import Path
              from urllib.parse import unquote
              def run(*command: str) -> None:
                  status = subprocess.call(command)
                  if status:
                      sys.exit(status if status > 0 else 128 - status)
              def overlay(folder: str) -> str:
                  venv.create(folder, symlinks=True)
                  lines = [f"import site; site.addsitedir({path!a})\n" for path in sys.path if path.endswith("-packages")]
                  (next(Path(folder).glob("lib/*/site-packages")) / "image.pth").write_text("".join(lines))
                  os.environ["PATH"] = folder + "/bin:" + os.environ.get("PATH", os.defpath)
                  python = folder + "/bin/python"
                  if not importlib.util.find_spec("pip"):
                      run(python, "-m", "ensurepip")
                  return python
              def main(plan_text: str, *command: str) -> None:
                  plan = json.loads(unquote(plan_text))
                  os.environ.update(plan.get("env", {}))
                  wanted = os.environ.get("TMPDIR")
                  if wanted and os.path.abspath(wanted) != tempfile.gettempdir():
                      print(f"kgen: cannot write to {wanted}, so packages go to {tempfile.gettempdir()}", file=sys.stderr)
                  with tempfile.TemporaryDirectory(prefix="kgen-") as folder:
                      pip = [overlay(folder), "-m", "pip", "install", "--no-cache-dir", "--disable-pip-version-check", "--no-input"]
                      for call in plan["pip"]:
                          options = call.pop("options", [])
                          for kind, lines in call.items():
                              Path(folder, kind).write_text("\n".join(lines), encoding="utf-8-sig")
                              options.append(f"--{kind}={folder}/{kind}")
                          run(*pip, "--progress-bar=off", *options)
                      run(*command)
              if __name__ == "__main__":
                  main(*sys.argv[1:])
            - "{\"pip\": [{\"requirement\": [\"scikit-learn\"]}]}"
            - python
            - "-uc"
            - |
              from __future__ import annotations
              import ast
              import importlib
              import inspect
              import json
              import os
              import pickle
              import shutil
              import sys
              import tempfile
              from pathlib import Path
              from typing import Any
              from urllib.parse import quote, unquote
              LOCAL_RUNNER = 'kfp.dsl.executor_main "$program_path/ephemeral_component.py" "$@"'
              FILES: dict[str, tuple[str, str]] = {}
              def owners(name: str, attribute: str) -> list[str]:
                  return [key for key in FILES if FILES[key][0] == name and hasattr(sys.modules[key], attribute)]
              def module(name: str, source: str) -> Any:
                  alias = next((key for key in FILES if FILES[key] == (name, source)), f"{name}_{len(FILES)}" if FILES else name)
                  lines = source.split("\n")
                  for node in reversed(ast.parse(source).body):
                      defined = getattr(node.targets[0], "id", "") if isinstance(node, ast.Assign) else getattr(node, "name", "")
                      for key in owners(name, defined)[:1]:
                          if inspect.isclass(getattr(sys.modules[key], defined)):
                              lines.insert(node.end_lineno or 0, f"from {key} import {defined}")
                  FILES[alias] = (name, source)
                  Path(folder, alias + ".py").write_text("\n".join(lines), encoding="utf-8")
                  importlib.invalidate_caches()
                  return importlib.import_module(alias)
              def find(name: str, source: str, attribute: str) -> Any:
                  parts = attribute.split(".")
                  loaded = owners(name, parts[0])
                  found = sys.modules[loaded[0]] if loaded else module(name, source)
                  for part in parts:
                      found = getattr(found, part)
                  return found
              class Pickler(pickle.Pickler):
                  def reducer_override(self, value: Any) -> Any:
                      wraps = callable(value) and inspect.getattr_static(value, "__wrapped__", None) is not None
                      if (wraps or inspect.isclass(value) or inspect.isfunction(value)) and getattr(value, "__module__", "") in FILES:
                          name = getattr(value, "__qualname__", "")
                          found: Any = sys.modules[value.__module__]
                          for part in name.split("."):
                              found = getattr(found, part, None)
                          if found is value:
                              return find, (*FILES[value.__module__], name)
                      return NotImplemented
              def plain(value: Any, seen: set[int]) -> bool:
                  if type(value) not in (list, dict):
                      return value is None or type(value) in (bool, int, float, str)
                  if id(value) in seen or (type(value) is dict and any(type(key) is not str for key in value)):
                      return False
                  seen.add(id(value))
                  return all(plain(item, seen) for item in (value.values() if type(value) is dict else value))
              def save(value: Any, path: Path, mounts: list[str]) -> str:
                  path.parent.mkdir(parents=True, exist_ok=True)
                  if isinstance(value, Path) and value.exists() and not any(f"{value.resolve()}/".startswith(m) for m in mounts):
                      shutil.copytree(value, path, dirs_exist_ok=True) if value.is_dir() else shutil.copyfile(value, path)
                      return ("folder:" if value.is_dir() else "file:") + quote(Path(os.path.abspath(value)).name)
                  with path.open("wb") as file:
                      if type(value) in (bytes, str):
                          file.write(value if type(value) is bytes else value.encode("utf-8", "surrogatepass"))
                          return type(value).__name__
                      if plain(value, set()):
                          file.write(json.dumps(value).encode())
                          return "json"
                      numpy = sys.modules.get("numpy")
                      if numpy and type(value) is numpy.ndarray and not value.dtype.hasobject:
                          numpy.save(file, value)
                          return "npy"
                      try:
                          Pickler(file, 4).dump(value)
                      except (pickle.PicklingError, AttributeError, TypeError) as error:
                          try:
                              cloudpickle = importlib.import_module("cloudpickle")
                          except ImportError:
                              sys.exit(f"kgen: cannot save the output {path.name}: {error}. Try adding cloudpickle to packages.")
                          for name in FILES:
                              cloudpickle.register_pickle_by_value(sys.modules[name])
                          file.seek(0)
                          file.truncate()
                          cloudpickle.dump(value, file, 4)
                  return "pickle"
              def load(path: Path, form: str) -> Any:
                  form, _, name = form.partition(":")
                  if form == "folder":
                      path.mkdir(parents=True, exist_ok=True)
                  if name:
                      link = Path(tempfile.mkdtemp(dir=folder), unquote(name))
                      link.symlink_to(path.absolute())
                      return link
                  if form == "npy":
                      return importlib.import_module("numpy").load(path)
                  if form == "pickle":
                      with path.open("rb") as file:
                          return pickle.load(file)
                  if form == "str":
                      return path.read_bytes().decode("utf-8", "surrogatepass")
                  return path.read_bytes() if form == "bytes" else json.loads(path.read_bytes()) if form == "json" else path
              def cast(value: Any, like: Any) -> Any:
                  if isinstance(value, dict):
                      return {key: cast(item, like.get(key) if isinstance(like, dict) else None) for key, item in value.items()}
                  if isinstance(value, list):
                      likes = like if isinstance(like, list) and like else [None]
                      return [cast(item, likes[min(index, len(likes) - 1)]) for index, item in enumerate(value)]
                  if type(value) in (int, float):
                      return float(value) if isinstance(like, float) or value % 1 else int(value)
                  return value
              def call(function: Any, arguments: dict[str, Any], positional: list[str]) -> Any:
                  first = [
                      arguments.pop(name) if name in arguments else inspect.signature(function).parameters[name].default
                      for name in positional
                  ]
                  result = function(*first, **arguments)
                  if inspect.iscoroutine(result):
                      return importlib.import_module("asyncio").run(result)
                  return list(result) if inspect.isgenerator(result) else result
              def spread(result: Any, names: list[str]) -> list[Any]:
                  whole = isinstance(result, (str, bytes, set, frozenset)) or hasattr(result, "keys")
                  if len(names) < 2 or whole or not hasattr(result, "__iter__"):
                      return [result]
                  if set(getattr(result, "_fields", ())) == set(names):
                      return [getattr(result, name) for name in names]
                  return list(result)
              def simplified(value: Any) -> Any:
                  if isinstance(value, bytes):
                      return value.decode()
                  return value.tolist() if hasattr(value, "tolist") else str(value)
              def main(executor_input: str, plan_text: str, source: str, *paths: str) -> None:
                  task, plan, places = json.loads(executor_input), json.loads(unquote(plan_text)), map(Path, paths)
                  inputs, names = task.get("inputs", {}), plan.get("outputs", [])
                  os.environ.update(plan.get("env", {}))
                  sys.argv[1:] = plan.get("args", [])
                  function = getattr(module(plan["module"], unquote(source)), plan["function"])
                  arguments = {}
                  for name, value in inputs.get("parameterValues", {}).items():
                      stand_in, exact = plan.get("standIns", {}).get(name, (None, None))
                      arguments[name] = exact if value == stand_in else cast(value, plan.get("like", {}).get(name))
                  arguments.pop("kgen_settings", None)
                  for name in plan.get("files", []):
                      metadata = inputs["artifacts"][name]["artifacts"][0].get("metadata", {})
                      arguments[name] = load(next(places), metadata.get("kgen_format", ""))
                  result = call(function, arguments, plan.get("positional", []))
                  results = spread(result, names)
                  if names and len(results) != len(names):
                      sys.exit(f"kgen: the outputs are {', '.join(names)}, but {plan['function']} returned {len(results)} value(s)")
                  report: dict[str, Any] = {"artifacts": {}, "parameterValues": {}}
                  for index, name in enumerate(names):
                      uri = task["outputs"]["artifacts"][name]["artifacts"][0]["uri"]
                      metadata = {"kgen_format": save(results[index], next(places), plan.get("mounts", []))}
                      report["artifacts"][name] = {"artifacts": [{"name": name, "uri": uri, "metadata": metadata}]}
                  for key, (index, as_text) in plan.get("values", {}).items():
                      value = json.loads(json.dumps(results[index], default=simplified))
                      report["parameterValues"][key] = json.dumps(value) if as_text and not isinstance(value, str) else value
                  output = Path(task["outputs"]["outputFile"])
                  output.parent.mkdir(parents=True, exist_ok=True)
                  output.write_text(json.dumps(report))
              if __name__ == "__main__":
                  with tempfile.TemporaryDirectory(prefix="kgen-") as folder:
                      sys.path.insert(0, folder)
                      main(*sys.argv[1:])
            args:
            - "{{$}}"
            - "{\"module\": \"step____digits\", \"function\": \"score\", \"files\": [\"model\", \"x_test\", \"y_test\"], \"outputs\": [\"accuracy\"]}"
            - |
              def score(model, x_test, y_test):
                  accuracy = float(model.score(x_test, y_test))
                  print(f"accuracy {accuracy:.3f}")
                  return accuracy
            - "{{$.inputs.artifacts['model'].path}}"
            - "{{$.inputs.artifacts['x_test'].path}}"
            - "{{$.inputs.artifacts['y_test'].path}}"
            - "{{$.outputs.artifacts['accuracy'].path}}"
  platformSpec:
    platforms:
      kubernetes:
        pipelineConfig:
          resourceTtlOnCompletion: 3600
          resourceTtlOnSuccess: 3600
          resourceTtlOnFailure: 3600
        deploymentSpec:
          executors:
            exec-load:
              podMetadata:
                labels:
                  kueue.x-k8s.io/queue-name: batch
              nodeSelector:
                labels:
                  pool: cpu
                  kubernetes.io/arch: amd64
            exec-split:
              podMetadata:
                labels:
                  kueue.x-k8s.io/queue-name: batch
              nodeSelector:
                labels:
                  pool: cpu
                  kubernetes.io/arch: amd64
            exec-train:
              podMetadata:
                labels:
                  kueue.x-k8s.io/queue-name: batch
              nodeSelector:
                labels:
                  pool: cpu
                  kubernetes.io/arch: amd64
            exec-score:
              podMetadata:
                labels:
                  kueue.x-k8s.io/queue-name: batch
              nodeSelector:
                labels:
                  pool: cpu
                  kubernetes.io/arch: amd64
