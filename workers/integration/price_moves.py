"""Headlines that report a price move. Such a story follows the move, and did not cause it."""

import numpy as np
import pandas as pd

ONLY, ALSO, NEITHER = "only a price move", "news and a price move", "no price move"
_MOVED = (
    "up|down|off|higher|lower|r[io]sen?|rises|rising|f[ae]ll(?:s|en|ing)?|s[aiu]nk(?:s|ing)?|"
    "slid(?:es?|ing)?|rall(?:y|ies|ied)|(?:plung|tumbl|surg|div|nosediv|declin|advanc|spik|stumbl|"
    "edg|collaps|doubl|halv|tripl)(?:e|es|ed|ing)|(?:drop|slip|dip|sag|skid|pop)(?:s|ped|ping)?|"
    "(?:soar|jump|gain|climb|leap|slump|plummet|rebound|crash|tank|rocket|skyrocket|retreat|"
    "recover|swoon|crater)(?:s|ed|t|ing)?|hammered|battered|pummel+ed|"
    r"hits? (?:\S+ ){0,3}(?:high|low|record)s?"
)
_SHARES = r"(?:shares|shrs|stocks?|(?:share|stock) prices?|ADRs)"
_LINKING = "(?:are|is|ends?|closes?|opens?|sharply)"
_MOVE = (
    rf"(?i)\b{_SHARES} (?:(?:{_LINKING}|in \w+|of \w+) )?"
    rf"(?:{_MOVED})\b|\b(?:lift|boost|sink|send|weighs? on|hammer|drag)s? (?:\w+ )?{_SHARES}\b"
)
_NAME = r"(?:[A-Z\d][\w&.'’-]*|&|of|de|bank)"
_DETAIL = (
    r"[$€£+-]?\d[\d.,/-]*(?:%|th|-?\w+(?:-low|-high)?)?|per ?cent|pct|points?|up|down|higher|lower|"
    "more|than|nearly|almost|about|over|by|to|an?|the|in|at|on|for|of|below|above|past|new|fresh|"
    r"record|all-time|lows?|highs?|lowest|highest|most|since|sharply|further|again|early|late|heavy|"
    r"trad(?:e|ing)|volume|premarket|after[ -]hours|morning|afternoon|session|\w*days?|weeks?|"
    "months?|years?|row|straight|first|second|third|fourth|fifth|time|one|two|three|four|five|six|"
    "seven|eight|nine|ten"
)
# An event is dropped on this, so every word must be a name, the move, or its size and time.
_NOTHING_ELSE = (
    rf"(?:[A-Z \d]+[:-] ?)?(?:{_NAME}(?:,? {_NAME}| and {_NAME}){{0,4}} )?(?i:{_SHARES})"
    rf"(?i: (?:in|of)(?: \S+){{1,3}}| {_LINKING})?(?i: (?:{_MOVED})(?: (?:{_DETAIL}))*)\.?"
)
_CLAUSES = rf"(?i)(?:,|\b(?:and|as|but|after|sends?|lifts?))(?: \S+)? {_SHARES}\b"


def price_moves(titles: "pd.Series[str]") -> "pd.Series[str]":
    """`ONLY` where a headline gives no other news, and `ALSO` where it does."""
    is_only = titles.str.strip().str.fullmatch(_NOTHING_ELSE) & ~titles.str.contains(_CLAUSES)
    kinds = np.select([is_only, titles.str.contains(_MOVE)], [ONLY, ALSO], NEITHER)
    return pd.Series(kinds, titles.index, "str")
