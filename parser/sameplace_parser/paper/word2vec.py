"""The word2vec file formats, in which BPEmb's vectors are published."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray


def read_word2vec(path: Path) -> NDArray[np.float32]:
    """Return the vectors in the file's order. A `.txt` file has the text format, and any other the binary one."""
    header, _, body = path.read_bytes().partition(b"\n")
    try:
        count, width = map(int, header.split())
        vectors, at = [], 0
        for _ in range(count):
            space = body.index(b" ", at)
            if path.suffix == ".txt":
                at = body.index(b"\n", space)
                vectors.append(np.array(body[space:at].split(), np.float32).reshape(width))
            else:
                at = space + 1 + 4 * width
                vectors.append(np.frombuffer(body, "<f4", width, space + 1))
        return np.stack(vectors)
    except ValueError:
        raise ValueError(f"{path} is cut short, or is not a file of word2vec vectors") from None


def write_word2vec(path: Path, vectors: dict[str, NDArray[np.float32]]) -> None:
    entries = [name.encode() + b" " + vector.astype("<f4").tobytes() for name, vector in vectors.items()]
    header = f"{len(vectors)} {len(next(iter(vectors.values())))}".encode()
    path.write_bytes(b"\n".join([header, *entries, b""]))
