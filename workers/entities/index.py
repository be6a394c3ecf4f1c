"""The forms of a list's names, and where a text has them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from nia.workers.entities import usage
from nia.workers.entities.companies import Company
from nia.workers.entities.names import JOINED_INITIALS, SUFFIX, Strength, forms_of
from nia.workers.entities.sieve import LETTERS, Sieve, key_of
from nia.workers.text.sentences import Span

_FIRST = re.compile(r"(?a)(?<![\w&$])(?<![ (<]\.)(?:[A-Z]\w?&[A-Z]\w?\b|[a-z]?[A-Z0-9][^\W_]*)")
"""Not after a lone dot, which marks an index: ".SPX"."""
_NEXT = re.compile(rf"(?a)(?: and | ?& ?|\. ?|,?\s{{1,2}}|[-*'/])({JOINED_INITIALS}|[^\W_]+)")
_SUFFIX = re.compile(SUFFIX, re.ASCII)
HINT, WORD, NAME = map(int, Strength)
Meant = dict[int, int]
"""How strongly a form means each company, by its place in the list."""
Place = tuple[Span, str, bool, bool]
"""Where a form is, and which; whether it stands alone, and whether a legal form follows it."""


class Index:
    def __init__(self, companies: Sequence[Company]) -> None:
        self.forms: dict[str, Meant] = defaultdict(dict)
        """Names in lower case, and acronyms in capitals."""
        self.own: list[set[str]] = []
        for at, forms in enumerate(forms_of(companies)):
            for form, strength in forms:
                meant = self.forms[form]
                meant[at] = max(int(strength), meant.get(at, 0))
            self.own.append({form for form, _ in forms})
        self.sure = {
            form: sure
            for form, meant in self.forms.items()
            if (sure := {at: strength for at, strength in meant.items() if strength > HINT})
        }
        self.distinct = {form for form, meant in self.sure.items() if min(meant.values()) == NAME}
        self.beginnings = {form[:length] for form in self.forms for length in range(1, len(form))}
        self.sieve, self.hints = Sieve(self.sure), cache(self._hints)

    def places(
        self, text: str, starts: list[int], used: set[int], capitalised: int
    ) -> Iterator[Place]:
        """The longest form at each start that is not `used`, to which it adds."""
        forms, beginnings = self.forms, self.beginnings
        for start in starts:
            if start in used or not (first := _FIRST.match(text, start)):
                continue
            last, at = first[0], first.end()
            key, form, end = last.lower(), last if last in forms else "", at
            while True:
                is_whole = key in forms and (not last.islower() or last in ("s", "com"))
                if is_whole and not key.isdigit() and (at > end or not form or key in self.sure):
                    form, end = key, at
                following = key in beginnings and _NEXT.match(text, at)
                if not following or (following[1] == "s" and last.isupper()):  # "GM's" is not GMS
                    break
                last, at = following[1], following.end()
                key += last.lower()
            if form:
                if suffix := _SUFFIX.match(text, end):
                    end = suffix.end()
                alone = (
                    form in self.distinct
                    or start < capitalised
                    or (
                        usage.starts_alone(text, start)
                        if suffix
                        else usage.stands_alone(text, start, end)
                    )
                )
                if end > first.end() and (alone or form in self.sure):
                    used.update(range(start, end))
                yield (start, end), form, alone, bool(suffix)

    def _hints(self, at: int) -> set[int]:
        """The keys of the words that a weak form of this company's may start with."""
        weak = [form for form in self.own[at] if form not in self.sure]
        return {key_of(form[:length]) for form in weak for length in range(3, LETTERS + 1)}
