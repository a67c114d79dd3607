"""Named tensors in NumPy's `.npz` format, which, unlike torch's own, holds no pickle."""

import io
from collections.abc import Mapping
from zipfile import BadZipFile

import numpy as np
import torch


def to_bytes(tensors: Mapping[str, torch.Tensor]) -> bytes:
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, **{name: tensor.numpy(force=True) for name, tensor in tensors.items()})
    return content.getvalue()


def from_bytes(content: bytes) -> dict[str, torch.Tensor]:
    try:
        arrays = np.lib.npyio.NpzFile(io.BytesIO(content), allow_pickle=False)
        return {name: torch.from_numpy(arrays[name]) for name in arrays.files}
    except (BadZipFile, TypeError, ValueError):
        raise ValueError("not an .npz file of numbers") from None
