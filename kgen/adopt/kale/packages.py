"""The packages that steps need, where the name of an import leaves no doubt."""

from __future__ import annotations

import sys
from collections.abc import Iterable

from kgen.adopt.kale.steps import Call
from kgen.findings import Problem, warning

# A module that one well-known distribution provides. Installing a guessed name could install anything.
_SAME_NAME = """
accelerate boto3 catboost dask datasets dill h5py httpx jax joblib keras lightgbm matplotlib minio mlflow
networkx nltk numba numpy onnx optuna pandas peft plotly polars pyarrow pydantic requests safetensors scipy seaborn
sentencepiece shap spacy sqlalchemy statsmodels sympy tensorflow timm tokenizers torch torchaudio torchvision tqdm
transformers wandb xgboost
"""
_DISTRIBUTIONS = {name: name for name in _SAME_NAME.split()} | {
    "PIL": "pillow",
    "bs4": "beautifulsoup4",
    "dateutil": "python-dateutil",
    "huggingface_hub": "huggingface-hub",
    "imblearn": "imbalanced-learn",
    "pytorch_lightning": "pytorch-lightning",
    "sentence_transformers": "sentence-transformers",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "swiftclient": "python-swiftclient",
    "yaml": "pyyaml",
}


def packages_of(calls: Iterable[Call], problems: list[Problem]) -> list[str]:
    """One list for all steps: a step needs the library of a value that it is handed, though it never imports it."""
    found, seen = set(), set(sys.stdlib_module_names)
    for script, function, _ in calls:
        for module, at in script.file.function(function.name).imports:
            if module in seen:
                continue
            seen.add(module)
            if module.startswith(".") or script.neighbour(module) or (script.path.parent / module).is_dir():
                message = f"{module} is your own code, and a step takes along only code from its own file"
                help = "move the code into this file, or install it: as one of `packages`, or in the image"
                problems.append(warning("import/kale-own-module", at, message, help))
            elif module in _DISTRIBUTIONS:
                found.add(_DISTRIBUTIONS[module])
            else:
                message, help = f"kgen does not know which package provides {module}", "add it to `defaults.packages`"
                problems.append(warning("import/kale-unknown-package", at, message, help))
    return sorted(found)
