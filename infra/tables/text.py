"""Bytes in, text out."""

from charset_normalizer import from_bytes

from nia.contracts.errors import InputError


def decode(name: str, content: bytes) -> str:
    match = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10).best()
    if match is None:
        raise InputError(f"{name} is not text that can be read. Save it as UTF-8.")
    return str(match)
