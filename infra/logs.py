"""A service's log: one JSON object a line, on standard error, with no secret in it."""

import logging
import re

from pythonjsonlogger.json import JsonFormatter

_PASSWORD = re.compile(r"(?<=://)([^\s:/@]{0,200}):[^\s/]{1,500}@")


def redact(text: str) -> str:
    """Hide the password of any URL."""
    return _PASSWORD.sub(r"\1:***@", text)


class _Formatter(JsonFormatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


def configure(part: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(
        _Formatter(
            ["levelname", "name", "process", "message"],
            rename_fields={"levelname": "level", "name": "logger"},
            static_fields={"part": part},
            reserved_attrs=[*vars(logging.makeLogRecord({})), "data", "color_message"],
            timestamp=True,
        )
    )
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("nia").setLevel(logging.INFO)
    logging.captureWarnings(True)
