"""Finds the files of an embedding model, in a folder or on the Hugging Face Hub."""

import logging
import warnings
from pathlib import Path
from typing import NamedTuple

from memkit.errors import MemkitError

_log = logging.getLogger("memkit")
_TOKENIZER = "tokenizer.json"
_NETWORKS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
"""The smallest first. A quantised network finds as much, in a quarter of the size."""
_SETTING = "`model` under [search] in memkit.toml"
_HOW_TO_NAME = f"{_SETTING} takes a folder, or a name on huggingface.co in the form `owner/model`."


class ModelFiles(NamedTuple):
    tokenizer: Path
    network: Path


def model_files(model: str) -> ModelFiles:
    """Return the files of a model, which is an absolute folder or a name on the hub. Only a first use downloads."""
    if Path(model).is_absolute():
        return _in_folder(Path(model))
    # In a notebook without widgets, the hub's progress bars would warn of that on import.
    warnings.filterwarnings("ignore", "IProgress not found")
    from huggingface_hub.errors import HFValidationError

    try:
        return _downloaded_earlier(model) or _download(model)
    except HFValidationError:
        raise MemkitError(f"{model!r} is no name of a model. {_HOW_TO_NAME}") from None


def _in_folder(folder: Path) -> ModelFiles:
    network = next((folder / name for name in _NETWORKS if (folder / name).is_file()), None)
    if network is None or not (folder / _TOKENIZER).is_file():
        raise MemkitError(
            f"{folder} holds no model. It needs {_TOKENIZER}, and model.onnx or onnx/model.onnx. "
            f"{_HOW_TO_NAME}"
        )
    return ModelFiles(folder / _TOKENIZER, network)


def _downloaded_earlier(model: str) -> ModelFiles | None:
    from huggingface_hub import try_to_load_from_cache

    def cached(name: str) -> Path | None:
        found = try_to_load_from_cache(model, name)
        return Path(found) if isinstance(found, str) else None

    tokenizer = cached(_TOKENIZER)
    network = next(filter(None, map(cached, _NETWORKS)), None)
    if tokenizer and network:
        return ModelFiles(tokenizer, network)
    return None


def _download(model: str) -> ModelFiles:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    _log.info("Downloading the model %s. It is kept for later runs.", model)
    cause = "it has no ONNX file"
    try:
        tokenizer = Path(hf_hub_download(model, _TOKENIZER))
        for name in _NETWORKS:
            try:
                return ModelFiles(tokenizer, Path(hf_hub_download(model, name)))
            except EntryNotFoundError:
                continue
    except Exception as error:  # The hub's errors and those of its HTTP client have no common base.
        cause = str(error).partition("\n")[0].rstrip(".")
    raise MemkitError(
        f"The model {model} could not be downloaded from huggingface.co: {cause}. Check its name and the network. "
        f"Or put its {_TOKENIZER} and model.onnx in a folder, and name that as {_SETTING}."
    )
