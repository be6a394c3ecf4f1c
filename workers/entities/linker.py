"""Find where an article names the companies of a list."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date

from nia.infra.exchanges import symbol
from nia.workers.entities.companies import Company
from nia.workers.entities.names import (
    JOINED_INITIALS,
    LEGAL,
    MARKETS,
    Strength,
    given_forms,
    initials,
    known_words,
    short_forms,
)
from nia.workers.text.sentences import Span, dateline_end

_FIRST = re.compile(r"(?<![\w&$])(?:[A-Z]\w?&[A-Z]\w?\b|[a-z]?[A-Z0-9À-Þ][^\W_]*)")
_NEXT = re.compile(rf"(?: and | ?& ?|\. ?|,?\s{{1,2}}|[-*'’/])({JOINED_INITIALS}|[^\W_]+)")
_SUFFIX = re.compile(rf"(?:,? (?:& |and )?(?=[A-Z])(?i:{'|'.join(LEGAL)})\b)+")
# Reuters' "( JPM.N )" and "<JPM.N>", a press release's "(NYSE: JPM)", and "(JPM)" and "$JPM".
_CODE = re.compile(
    r"(?:[(<] ?(?:[A-Za-z ]{3,14}: ?)?|\$(?=[A-Z]))"
    r"([A-Z0-9]{1,6}(?:[ab]|[-.][AB]\b)?)(\.[A-Z]{1,2})?\b(?: ?[)>])?"
)
_US_ENDINGS = (".N", ".O", ".OQ", ".K", ".P", ".A")
_NAME_BEFORE = re.compile(r"\b[A-Z]\w* (?:& )?$")
_NAME_AFTER = re.compile(r" (?!CEO|CFO|Chief|Chairman|President|Q[1-4]\b)[A-Z]")
_STARTS_SENTENCE = re.compile(r"(?:^|\n|[.!?:\"“]|\s[-–—])\s*$")
_LOWER_CASE_WORD = re.compile(r"\b[a-z]{4}")
_ACTED_ON = re.compile(r"(?i)\b(?:sues|fines|charges|probes|accuses|against|buys|downgrades) $")
_ACTS = re.compile(
    r"['’]s\b|,| (?i:\w+(?:s|ed)|to|will|may|could|and|in|said|"
    r"won|lost|hit|cut|fell|rose|stock|profit|ceo|cfo|chief|q[1-4])\b"
)


class Linker:
    def __init__(self, companies: list[Company]) -> None:
        self.named: dict[str, dict[Company, Strength]] = defaultdict(dict)
        self.coded: dict[str, list[Company]] = defaultdict(list)
        self.acronyms: dict[str, dict[Company, Strength]] = defaultdict(dict)
        own_forms = {company: list(given_forms(company)) for company in companies}
        given = {form for forms in own_forms.values() for form, _ in forms}
        for company in companies:
            # "Coca-Cola" is not short for Coca-Cola Enterprises where it is another's whole name.
            short = [
                (form, strength) for form, strength in short_forms(company) if form not in given
            ]
            for form, strength in own_forms[company] + short:
                strength = Strength.HINT if form in MARKETS else strength
                self.named[form][company] = max(strength, self.named[form].get(company, strength))
            self.coded[symbol(company.ticker)].append(company)
            code = company.ticker.partition(".")[0]
            letters = initials(company)
            for acronym in letters | {code} if len(code) > 2 and code.isalpha() else letters:
                is_plain = len(code) > 2 and code.lower() not in known_words()
                alone = acronym == code and code in letters and is_plain  # "AIG"
                self.acronyms[acronym][company] = Strength.WORD if alone else Strength.HINT
        self.beginnings = {
            form[:length] for form in self.named for length in range(1, len(form) + 1)
        }

    def link(self, text: str, day: date) -> dict[str, list[Span]]:
        """The places where each ticker's company is named. `text` starts with the title's line."""
        named: set[Company] = set()
        coded: set[Company] = set()
        places: list[tuple[Span, dict[Company, Strength]]] = []
        codes = {code.start(): code for code in _CODE.finditer(text)}
        for code in codes.values():
            ending = "" if code[2] in _US_ENDINGS else code[2] or ""
            owners = self.coded.get(symbol(re.sub(r"([ab])$", r"-\1", code[1]) + ending), [])
            if code[0].startswith("$"):
                named.update(owners)
                places.append((code.span(), dict.fromkeys(owners, Strength.NAME)))
            elif code[0].endswith((")", ">")):
                coded.update(owners)
        inside_codes = {code.start(1) for code in codes.values() if code[0].endswith((")", ">"))}
        body = text.find("\n") + 1
        dateline = range(body, dateline_end(text, body))
        for (start, end), meant in self._names(text):
            if start in inside_codes or start in dateline:
                continue
            suffix = _SUFFIX.match(text, end)
            end = suffix.end() if suffix else end
            has_code = any(at in codes for at in range(end, end + 4))
            alone = bool(suffix) or _stands_alone(text, start, end)
            meant = {c: s for c, s in meant.items() if s is Strength.NAME or alone or has_code}
            for company, strength in meant.items():
                # Tickers are reused, so a code counts only beside a form of the name.
                if (
                    strength is Strength.NAME
                    or (has_code and company in coded)
                    or (
                        strength is Strength.WORD
                        and (suffix or (alone and _is_a_name(text, start, end)))
                    )
                ):
                    named.add(company)
            places.append(((start, end), meant))
        found = defaultdict(list)
        for span, meant in sorted(places, key=lambda place: place[0]):
            live = {
                c: s for c, s in meant.items() if c in named and c.valid_from <= day <= c.valid_to
            }
            best = [company for company, strength in live.items() if strength == max(live.values())]
            # Share classes have one name, and all are meant. A hint that fits two is no help.
            tickers = {company.ticker for company in best}
            if len(tickers) == 1 or Strength.NAME in live.values():
                for ticker in sorted(tickers):
                    found[ticker].append(span)
        return dict(found)

    def _names(self, text: str) -> Iterator[tuple[Span, dict[Company, Strength]]]:
        """The longest form that starts at each capital, and the companies that it may mean."""
        reached = 0
        for first in _FIRST.finditer(text):
            if first.start() < reached:
                continue
            key, end, last = first[0].casefold(), first.end(), first[0]
            longest = (end, self.acronyms[last]) if last in self.acronyms else None
            while key in self.beginnings:
                if (
                    key in self.named
                    and not key.isdigit()
                    and (not last.islower() or last in ("s", "com"))
                ):
                    acronyms = self.acronyms.get(last, {}) if end == first.end() else {}
                    longest = end, acronyms | self.named[key]
                following = _NEXT.match(text, end)
                if not following or (following[1] == "s" and last.isupper()):  # "GM's" is not GMS
                    break
                key, end, last = key + following[1].casefold(), following.end(), following[1]
            if longest:
                reached = longest[0]
                yield (first.start(), reached), longest[1]


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Not a part of a longer name, as in "Southern California". Title Case cannot show that."""
    if _in_title_case(text, start):
        return True
    before = _NAME_BEFORE.search(text, max(start - 30, 0), start)
    if before and not (
        before[0].strip().lower() in known_words() and _starts_sentence(text, before.start())
    ):
        return False
    return not _NAME_AFTER.match(text, end)


def _in_title_case(text: str, start: int) -> bool:
    title_end = text.find("\n")
    return start < title_end and not _LOWER_CASE_WORD.search(text, 0, title_end)


def _starts_sentence(text: str, start: int) -> bool:
    return start == 0 or bool(_STARTS_SENTENCE.search(text, max(start - 6, 0), start))


def _is_a_name(text: str, start: int, end: int) -> bool:
    """Mid-sentence, the capital says so. Where any word would have one, what follows must."""
    if text[start:end].lower() not in known_words():
        return True
    if _in_title_case(text, start):
        return bool(_ACTED_ON.search(text, 0, start) if start else _ACTS.match(text, end))
    return not _starts_sentence(text, start) or bool(_ACTS.match(text, end))
