"""Which packages provide which modules, as far as their names tell."""

from __future__ import annotations

from kgen.systems.kfp.render.packages.requirements import normalised

# Modules that one well-known distribution provides.
_SAME_NAME = """
accelerate boto3 catboost cloudpickle dask datasets dill h5py httpx jax joblib keras lightgbm matplotlib minio mlflow
networkx nltk numba numpy onnx optuna pandas peft plotly polars pyarrow pydantic requests safetensors scipy seaborn
sentencepiece shap six spacy sqlalchemy statsmodels sympy tensorflow threadpoolctl timm tokenizers torch torchaudio
torchvision tqdm transformers tzdata wandb xgboost
"""
DISTRIBUTIONS = {name: name for name in _SAME_NAME.split()} | {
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
_BUILDS = {"binary", "cpu", "gpu", "nightly", "skinny"}
# Modules that several provide, or that come beside a package's main one: by a word of the distribution's name.
_WORDS = {
    "attr": "attrs",
    "bson": "pymongo",
    "cv2": "opencv",
    "distutils": "setuptools",
    "fitz": "pymupdf",
    "functorch": "torch",
    "git": "gitpython",
    "google": "protobuf",
    "grpc": "grpcio",
    "mpl_toolkits": "matplotlib",
    "pkg_resources": "setuptools",
    "pylab": "matplotlib",
    "serial": "pyserial",
    "skopt": "optimize",
}


def is_named(module: str, distribution: str) -> bool:
    """Whether the distribution is surely that module's."""
    return distribution in (normalised(module), DISTRIBUTIONS.get(module))


def provides(distribution: str, module: str) -> bool:
    """Also for names such as psycopg2-binary, python-dotenv, pyjwt and google-cloud-storage."""
    name, words = normalised(module), distribution.split("-")
    return (
        is_named(module, distribution)
        or distribution in (f"py{name}", f"{name}py", f"python-{name}", f"standard-{name}", f"legacy-{name}")
        or (distribution.startswith(f"{name}-") and (module not in DISTRIBUTIONS or words[-1] in _BUILDS))
        or _WORDS.get(module) in words
    )
