"""Opening PyTorch weights. Spandrel tells the architecture from them, and supplies its code."""

import threading
import warnings
from pathlib import Path

from numpy import ndarray

from bei_studio.priors.outside.network import Network, Unusable
from bei_studio.priors.prior import cause

RUNNING = threading.Lock()  # Torch spreads one tile over the cores, and some architectures keep state as they run


def opened(path: Path) -> Network:
    try:
        import spandrel
        import torch
        from safetensors.torch import load_file
    except ImportError as error:
        raise Unusable(path.name, f"{path.suffix} files need the 'models' extra to be installed") from error
    is_pickled = path.suffix.lower() != ".safetensors"
    try:
        # Not by Spandrel's reader, which would load TorchScript.
        with warnings.catch_warnings(action="ignore"):
            weights = torch.load(path, "cpu", weights_only=True) if is_pickled else load_file(path)
    except Exception as error:
        more = ", or holds code as well as weights" * is_pickled
        raise Unusable(path.name, f"it is no model, or is damaged{more}") from error
    try:
        with warnings.catch_warnings(action="ignore"):  # of Torch, about the architectures' code
            model = spandrel.MAIN_REGISTRY.load(spandrel.canonicalize_state_dict(weights)).float().eval()
    except spandrel.UnsupportedModelError as error:
        raise Unusable(path.name, "its weights are of no architecture that Spandrel knows") from error
    except Exception as error:
        raise Unusable(path.name, f"Spandrel cannot load its weights ({cause(error)})") from error

    def run(*inputs: ndarray) -> ndarray:
        with RUNNING, torch.inference_mode():
            return model(*(torch.from_numpy(each[None]) for each in inputs))[0].numpy()

    takes_mask = isinstance(model, spandrel.MaskedImageModelDescriptor)
    return Network(
        path.name, run, model.input_channels, "float32", takes_mask, step=model.size_requirements.multiple_of
    )
