"""The contracts as JSON Schemas, for programs in other languages."""

import json
from typing import Any, Union

from pydantic import TypeAdapter

from nia.contracts.messages import MESSAGES
from nia.contracts.stream import Article, Enriched, Push, Receipts
from nia.contracts.study import Study
from nia.contracts.topics import ModelVersion


def json_schemas() -> dict[str, str]:
    """Each file's name, and its text."""
    contracts: dict[str, Any] = {
        "article": Article,
        "push": Push,
        "receipts": Receipts,
        "enriched": Enriched,
        "topics": ModelVersion,
        "study": Study,
        "jobs": Union[*MESSAGES.values()],
    }
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        f"{name}.json": json.dumps(dialect | TypeAdapter(kind).json_schema(), indent=1) + "\n"
        for name, kind in contracts.items()
    }
