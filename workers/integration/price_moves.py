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
_MARKET = r"(?:Wall St(?:reet)?|Dow|Nasdaq|S&P(?: 500)?|FTSE|Nikkei|futures|markets?|indexes)"
_MOVE = (
    rf"(?i)\b(?:{_SHARES}|{_MARKET}) (?:(?:{_LINKING}|in \w+|of \w+) )?(?:{_MOVED})\b|"
    rf"\b(?:lift|boost|sink|send|weighs? on|hammer|drag|hit|hurt|buoy|lead|push)(?:e?s)? "
    rf"(?:down |up )?(?:\w+ )?(?:{_SHARES}|{_MARKET})(?:$|[,;]| (?:{_MOVED})\b| to | on )|"
    rf"^{_MARKET} (?:ends?|closes?|opens?|flat|mixed|set|eases?|steady|little)\b"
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
    r"(?:(?:UPDATE \d+|INSTANT VIEW|BUZZ|BRIEF|BREAKING|CORRECTED|RPT) ?[:-] ?)?(?:"
    # Capitals mark a name only where the other words have none; else, a name is short.
    rf"(?:{_NAME}(?:,? {_NAME}| and {_NAME}){{0,4}} {_SHARES}|(?:{_NAME} ){{0,2}}(?i:{_SHARES}))"
    rf"(?i: (?:in|of)(?: \S+){{1,3}}| {_LINKING})? (?i:{_MOVED})|"
    rf"{_NAME}(?: [A-Z][a-z]+)? (?:plunge|tumble|soar|surge|slump|plummet|sink|jump|slide)s"
    rf")(?i: (?:{_DETAIL}))*\.?"
)
_CLAUSES = rf"(?i)(?:,|\b(?:and|as|but|after|sends?|lifts?|hits?|sinks?))(?: \S+)? {_SHARES}\b"


def price_moves(titles: pd.Series[str]) -> pd.Series[str]:
    """`ONLY` where a headline gives no other news, and `ALSO` where it does."""
    is_only = titles.str.strip().str.fullmatch(_NOTHING_ELSE) & ~titles.str.contains(_CLAUSES)
    kinds = np.select([is_only, titles.str.contains(_MOVE)], [ONLY, ALSO], NEITHER)
    return pd.Series(kinds, titles.index, "str")
