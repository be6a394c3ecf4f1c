"""Files that producers and workers pass to each other, named by the hash of their content."""

import hashlib
import io
import os
import uuid
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray


class Artefacts:
    def __init__(self, home: Path) -> None:
        self.folder = home / "artefacts"
        self.folder.mkdir(exist_ok=True)

    def put(self, content: bytes) -> str:
        key = hashlib.sha256(content).hexdigest()
        if not (self.folder / key).exists():
            # Renamed into place, so that a writer who is killed leaves no half of a file.
            partial = self.folder / f"{uuid.uuid4().hex}.partial"
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(self.folder / key)
        return key

    def get(self, key: str) -> bytes:
        return (self.folder / key).read_bytes()

    def put_frame(self, frame: "pd.DataFrame") -> str:
        return self.put(frame.to_parquet())

    def get_frame(self, key: str) -> "pd.DataFrame":
        import pandas as pd

        return pd.read_parquet(io.BytesIO(self.get(key)))

    def put_arrays(self, arrays: dict[str, Any]) -> str:
        import numpy as np

        content = io.BytesIO()
        np.savez(content, allow_pickle=False, **arrays)
        return self.put(content.getvalue())

    def get_arrays(self, key: str) -> "dict[str, NDArray[Any]]":
        import numpy as np

        return dict(np.load(io.BytesIO(self.get(key)), allow_pickle=False))
