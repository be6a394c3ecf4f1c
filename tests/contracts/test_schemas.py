import json
from pathlib import Path

import jsonschema
import pytest
from pydantic import ValidationError

from nia.contracts.schemas import json_schemas
from nia.contracts.stream import Article

PUBLISHED = Path(__file__).parents[2] / "docs/schemas"
ARTICLE = {"id": "a", "published": "2011-01-03T09:30:00-05:00", "title": "News"}


def test_the_published_schemas_are_those_of_the_code():
    published = {path.name: path.read_text() for path in PUBLISHED.iterdir()}
    assert published == json_schemas(), "run `nia schemas --out docs/schemas`"
    for text in published.values():
        jsonschema.Draft202012Validator.check_schema(json.loads(text))


@pytest.mark.parametrize(
    "change",
    [
        {"published": "2011-01-03T09:30:00"},
        {"published": "2011-01-03"},
        {"published": "20110103"},
        {"published": "0001-01-01T00:00:00+14:00"},
        {"id": " "},
        {"id": "a\0"},
        {"title": " "},
        {"title": "x" * 600_000, "body": "x" * 600_000},
        {"title": "\ud800"},
        {"headline": "News"},
    ],
)
def test_an_article_that_is_unclear_or_too_large_is_refused(change):
    Article(**ARTICLE)
    with pytest.raises(ValidationError):
        Article(**ARTICLE | change)
