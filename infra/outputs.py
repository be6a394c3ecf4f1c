"""A run's output files, which its handlers pin and a client collects."""

from collections.abc import Mapping

import pandas as pd

from nia.infra.store import Store
from nia.infra.tables.writer import write_table


def output_pins(
    store: Store, tables: Mapping[str, pd.DataFrame], files: Mapping[str, str | bytes]
) -> dict[str, str]:
    """Store each table as a CSV file, and each file under its name."""
    pins = {
        f"outputs.{name}.csv": store.artefacts.put(write_table(".csv", table))
        for name, table in tables.items()
    }
    for name, content in files.items():
        encoded = content.encode() if isinstance(content, str) else content
        pins[f"outputs.{name}"] = store.artefacts.put(encoded)
    return pins
