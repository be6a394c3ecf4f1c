"""Bytes in, text out."""

from bs4 import UnicodeDammit


def decode(content: bytes) -> str:
    """By its byte-order mark, else as UTF-8, else as Windows saves Western text."""
    if not content:  # the library would warn that it could not decode it
        return ""
    return str(UnicodeDammit(content, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup)
