"""A scan's study, and the study file that repeats each of its rows."""

import glob
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from nia.contracts.errors import InputError
from nia.contracts.results import Summary
from nia.contracts.study import Sentiment, Study, Topics
from nia.producers.outputs import write_all
from nia.producers.study_file import sections_of

_PATHS = {
    "news": ("files",),
    "entities": ("companies",),
    "exposure": ("dictionary", "panel", "tone_words", "compare"),
    "market": ("prices", "factors"),
    "impact": ("exclude_dates",),
}


def unselective(study: Study) -> Study:
    """The study with every topic and every tone. Its topics are kinds, unless it says otherwise."""
    if not study.news:
        raise InputError("A scan needs [news], since it finds the events itself.")
    topics = study.topics or Topics()
    view = topics.view if "view" in topics.model_fields_set else "kinds"
    topics = topics.model_copy(update={"about": None, "ids": None, "view": view})
    tone = (study.sentiment or Sentiment()).model_copy(update={"keep": None, "threshold": None})
    return study.model_copy(update={"topics": topics, "sentiment": tone})


def narrowed(sections: dict[str, Any], row: Mapping[str, Any]) -> dict[str, Any]:
    """A scan's sections, for one row of its ranking."""
    return sections | {
        "name": f"{row['label']}: {row['tone']} news",
        "topics": sections["topics"] | {"ids": [row["topic"]]},
        "sentiment": sections.get("sentiment", {}) | {"keep": row["tone"]},
    }


def write_studies(study: Study, summary: Summary, home: Path, folder: Path) -> None:
    """`home` is where the scan's own paths start."""
    folder.mkdir(exist_ok=True)
    shared = {k: v for k, v in sections_of(study).items() if k not in ("scan", "live")}
    assert study.topics  # what was given decides whether a collection's own model is used
    shared["topics"] = study.topics.model_dump(exclude_unset=True, exclude_none=True)
    if summary.parameters.topics and summary.parameters.topics.own_model:
        shared["topics"]["own_model"] = True
    way = glob.escape(os.path.relpath(home.resolve(), folder.resolve()))

    def moved(path: Any) -> Any:
        if isinstance(path, tuple):
            return list(map(moved, path))
        if not isinstance(path, str) or path.startswith("~/"):
            return path
        return str(Path(way, glob.escape(path) if (home / path).is_file() else path))

    for section, keys in _PATHS.items():
        for key in set(keys) & set(shared.get(section, ())):
            is_built_in = key == "dictionary" and not (home / shared[section][key]).exists()
            if not (is_built_in or (key == "prices" and study.market.from_yahoo)):
                shared[section][key] = moved(shared[section][key])
    tone = shared.get("sentiment", {})
    if "model" in tone and (home / tone["model"]).exists():
        tone["model"] = os.path.relpath((home / tone["model"]).resolve(), folder.resolve())
    files = {}
    for row in summary.ranking:
        name = f"topic-{row['topic']}-{row['tone']}.toml"
        files[name] = tomli_w.dumps(narrowed(shared, row)).encode()
    for earlier in folder.glob("topic-*-*.toml"):  # its id may now be another topic's
        if re.fullmatch(r"topic-\d+-(negative|neutral|positive)", earlier.stem):
            earlier.unlink()
    write_all(files, folder)
