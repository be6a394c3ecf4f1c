"""Files that producers and workers pass to each other, named by the hash of their content."""

import hashlib
import io
import json
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nia.contracts.errors import RunError

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray


class Artefacts:
    def __init__(self, home: Path, url: str | None = None) -> None:
        """In a folder under `home`, or at an fsspec URL."""
        local = not url or re.match(r"file://|(?!\w+://)", url)
        folder = Path(url.removeprefix("file://")).expanduser() if url else home / "artefacts"
        self.files = _Folder(folder) if local else _Remote(str(url))

    def put(self, content: bytes) -> str:
        key = hashlib.sha256(content).hexdigest()
        self.files.put(key, content)
        return key

    def get(self, key: str) -> bytes:
        return self.files.get(key)

    def put_json(self, value: object) -> str:
        return self.put(json.dumps(value, default=str).encode())

    def get_json(self, key: str) -> Any:
        return json.loads(self.get(key))

    def put_frame(self, frame: pd.DataFrame) -> str:
        return self.put(frame.to_parquet())

    def get_frame(self, key: str) -> pd.DataFrame:
        import pandas as pd

        return pd.read_parquet(io.BytesIO(self.get(key)))

    def put_arrays(self, arrays: dict[str, Any]) -> str:
        import numpy as np

        content = io.BytesIO()
        np.savez(content, allow_pickle=False, **arrays)
        return self.put(content.getvalue())

    def get_arrays(self, key: str) -> dict[str, NDArray[Any]]:
        import numpy as np

        return dict(np.load(io.BytesIO(self.get(key)), allow_pickle=False))


class _Folder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def put(self, key: str, content: bytes) -> None:
        if not (self.folder / key).exists():
            # Renamed into place, so that a writer who is killed leaves no half of a file.
            partial = self.folder / f"{uuid.uuid4().hex}.partial"
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(self.folder / key)

    def get(self, key: str) -> bytes:
        try:
            return (self.folder / key).read_bytes()
        except FileNotFoundError as error:
            raise RunError(
                f"{self.folder} lacks the file {key}. Every command and worker needs the same "
                "NIA_ARTEFACTS_URL, or else the same NIA_HOME."
            ) from error

    def delete(self, key: str) -> None:
        (self.folder / key).unlink(missing_ok=True)


class _Remote:
    """An object store, where a file appears whole or not at all."""

    def __init__(self, url: str) -> None:
        import fsspec

        with self._explained():
            self.system, self.root = fsspec.url_to_fs(url.rstrip("/"), use_listings_cache=False)

    def put(self, key: str, content: bytes) -> None:
        with self._explained():
            if not self.system.exists(f"{self.root}/{key}"):
                self.system.pipe_file(f"{self.root}/{key}", content)

    def get(self, key: str) -> bytes:
        with self._explained():
            return bytes(self.system.cat_file(f"{self.root}/{key}"))

    def delete(self, key: str) -> None:
        with self._explained():
            self.system.rm_file(f"{self.root}/{key}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # each of fsspec's backends has errors of its own
            raise RunError(f"Cannot use NIA_ARTEFACTS_URL: {error!r}") from error
