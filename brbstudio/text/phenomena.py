"""Stage 4: each attribute of a statement with the state that the text gives it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from brbstudio.rules.parts import Attribute
from brbstudio.text.lexicon import Lexicon
from brbstudio.text.numbers import Number, compare, grade_number
from brbstudio.text.tokens import Token

Role = Literal["used", "negated", "ruled_out", "check", "repair", "consequence", "state_as_cause", "symptom"]

_WORDS = re.compile(r"[\u4e00-\u9fff]|[a-z]{3,}")
_DESCRIBED = re.compile("的(?!感觉|现象|厉害|原因|故障|问题|主要)|频率|情况|随")
_LOOK_AHEAD = 24
"""Tokens. Every search is bounded, which keeps the time linear."""
_MOST_CLAUSES = 2
_NEAR, _FAR = 6, 1
"""How many unknown characters may stand before a state: in the attribute's clause, and in a later one."""
_OPENERS = {"comma", "finding", "but", "stop", "when", "leads_to"}
_STOPS = {"fault", "because", "since", "verdict", "therefore", "explained", "repair", "cured", "instruction"}


@dataclass(slots=True)
class Phrase:
    """A phenomenon, which has a state, or a cause, which has none."""

    term: Token
    word: Token | None = None
    """What gives the state, or the likelihood."""
    state: str = ""
    likelihood: float = 1.0
    role: Role = "used"
    clause: int = 0

    @property
    def anchor(self) -> int:
        """The place where the phrase is complete."""
        return max(self.term.start, self.word.start) if self.word and self.state else self.term.start


def unknown_between(text: str, start: int, end: int) -> int:
    """The amount of text between two tokens, in Chinese characters. An English word counts as two."""
    return sum(min(len(word), 2) for word in _WORDS.findall(text, start, min(end, start + 60))) if end > start else 0


class StateReader:
    def __init__(self, text: str, lexicon: Lexicon, curves: Mapping[str, Attribute]) -> None:
        self._text, self._lexicon, self._curves = text, lexicon, curves
        self._named: list[Token] = []

    def read(self, tokens: list[Token]) -> list[Phrase]:
        phrases: list[Phrase] = []
        claimed: set[Token] = set()
        self._resolve_references(tokens)
        for index, token in enumerate(tokens):
            if token.kind != "attribute" or self._lexicon.device_pattern.match(self._text, token.end):
                continue
            if index and tokens[index - 1].kind == "along" and token.start - tokens[index - 1].end <= 4:
                continue
            form = self._form(token)
            if form in self._lexicon.fused:
                found = [] if token in claimed else [Phrase(token, None, self._lexicon.fused[form])]
            else:
                found = self._before(tokens, index, claimed) or self._after(tokens, index) or self._bare(tokens, index)
            phrases += found
            claimed.update(phrase.word for phrase in found if phrase.word)
        return phrases

    def _resolve_references(self, tokens: list[Token]) -> None:
        """A bare 压力 that opens a clause means the 燃油压力 that the case last spoke of."""
        for index, token in enumerate(tokens):
            if token.kind == "attribute":
                self._named = [token, *self._named[:2]]
            elif token.kind == "quantity" and index and tokens[index - 1].end == token.start:
                meant = (each for each in self._named if self._form(each).endswith(self._form(token)))
                if tokens[index - 1].kind in _OPENERS and (term := next(meant, None)):
                    tokens[index] = token._replace(kind="attribute", value=term.value)

    def _form(self, token: Token) -> str:
        return self._text[token.start : token.end]

    def _is(self, token: Token, kind: str) -> bool:
        return self._form(token).removesuffix("s").endswith(self._lexicon.lists[kind])

    def _before(self, tokens: list[Token], index: int, claimed: set[Token]) -> list[Phrase]:
        """过电流, 过高的温度 and "low oil pressure"."""
        term, edge, linked = tokens[index], tokens[index].start, False
        for word in reversed(tokens[max(0, index - 3) : index]):
            english = self._form(word).isascii()
            if unknown_between(self._text, word.end, edge) > (2 if english or linked else 0) or word in claimed:
                break
            if self._form(term) in self._lexicon.parts:
                return [Phrase(term, word, "H")] if word.kind == "hot" and english else []
            if word.kind in ("high_before", "low_before") or (word.kind == "hot" and english):
                return [Phrase(term, word, "L" if word.kind == "low_before" else "H")]
            if word.kind == "state" and (english or linked or self._names_a_level(word, term, tokens[index + 1 :][:1])):
                return [Phrase(term, word, word.value)] if english or word.value != "N" else []
            if word.kind != "stop":
                break
            edge, linked = word.start, self._form(word) == "的"
        return []

    def _names_a_level(self, word: Token, term: Token, following: list[Token]) -> bool:
        """低电压报警, but not 高转速时, which says when something happens."""
        return word.end - word.start == 1 and not any(each.kind in ("when", "state") for each in following)

    def _after(self, tokens: list[Token], index: int) -> list[Phrase]:
        term, ahead = tokens[index], tokens[index + 1 : index + 1 + _LOOK_AHEAD]
        only_hot = self._form(term) in self._lexicon.parts
        edge, unknown, allowed, clauses, previous = term.end, 0, _NEAR, 0, term
        reading: Phrase | None = None
        measured = False
        for place, token in enumerate(ahead):
            unknown += unknown_between(self._text, edge, token.start)
            kind, edge = token.kind, token.end
            if kind == "attribute" and self._form(token) in self._lexicon.fused and self._is_hot(token):
                kind = "hot"
            if kind in ("comma", "finding"):
                clauses += kind == "comma"
                if clauses > _MOST_CLAUSES or (self._is(term, "symptoms") and not _measured(tokens, index)):
                    break
                unknown, allowed = 0, _FAR
            elif kind == "attribute" and previous.kind in ("and", "or") and allowed == _NEAR and unknown <= _NEAR:
                unknown = 0  # 转速、脉宽都增大
            elif kind in ("attribute", "quantity"):
                if previous.kind == "and" and allowed == _NEAR:
                    unknown = 0
                elif kind == "quantity" and self._same_quantity(term, token, clauses):
                    unknown, allowed = 0, _NEAR
                elif previous.kind != "reference":
                    break
            elif kind == "verdict" and measured and not reading:
                # 13.5V，说明发电正常
                judged = next(
                    (each for each in ahead[place + 1 :][:4] if each.kind in ("state", "comma", "negation")), token
                )
                return [Phrase(term, judged, "N")] if (judged.kind, judged.value) == ("state", "N") else []
            elif kind in _STOPS or (kind == "leads_to" and self._form(token) not in ("会", "就会", "将会", "will")):
                break
            elif kind == "hot":
                if unknown <= 4 and not clauses and (not self._is(term, "quantities") or self._is_temperature(term)):
                    return [Phrase(term, token, "H")]
                break
            elif only_hot:
                if kind == "state":
                    break
            elif kind == "state":
                if unknown > allowed or (reading and clauses and token.value == "N"):
                    break
                if previous.kind in ("and", "or", "comma") and [each.kind for each in ahead[place + 1 :][:1]] == [
                    "attribute"
                ]:
                    break  # "noise and high current"
                if not self._overruled(previous, ahead[place + 1 :]):
                    return [Phrase(term, token, token.value), *self._alternative(term, token, ahead[place + 1 :])]
            elif kind == "number" and reading is None and unknown <= _NEAR:
                measured, reading = True, self._reading(term, previous, token, ahead[place + 1 :])
            elif kind == "only" and unknown <= (_NEAR if clauses else 2 * _NEAR) and self._says_how_much(token):
                graded = [self._grade(term, each.value) for each in ahead[place + 1 :][:2] if each.kind == "number"]
                return [Phrase(term, token, next(filter(None, graded), "L"))]
            elif kind == "gone" and unknown <= _FAR and not clauses:
                symptom = self._is(term, "symptoms") or self._form(token) != "消失"
                return [Phrase(term, token, "H", role="negated") if symptom else Phrase(term, token, "L")]
            previous = (
                token if kind != "stop" or previous.kind not in ("negation", "reference", "and", "or") else previous
            )
        return [reading] if reading else []

    def _is_hot(self, token: Token) -> bool:
        return self._lexicon.cues.get(self._form(token), ("",))[0] == "hot"

    def _is_temperature(self, term: Token) -> bool:
        return self._is(term, "temperature") or self._form(term).endswith("温")

    def _same_quantity(self, term: Token, quantity: Token, clauses: int) -> bool:
        """Whether 压力 or 阻值 speaks of this attribute again. The temperature of a part stands for the part."""
        form, word = self._form(term), self._form(quantity)
        if form in self._lexicon.parts:
            return False
        if self._is(quantity, "temperature") and not self._is(term, "quantities"):
            return not clauses or form.endswith("温")
        return form.endswith(word) or (not form.isascii() and form[-1] == word[0]) or form[-1] + word == "压电压"

    def _says_how_much(self, only: Token) -> bool:
        return bool(
            re.match(r" ?(?:[ad]c|[为有约+])*[\d数几零一二两三四五六七八九十]", self._text[only.end : only.end + 6])
        )

    def _overruled(self, previous: Token, rest: list[Token]) -> bool:
        """没有增大，反而减小: the second state counts."""
        return previous.kind == "negation" and [each.kind for each in rest[:2]] in (["comma", "but"], ["but", "state"])

    def _alternative(self, term: Token, state: Token, rest: list[Token]) -> list[Phrase]:
        """过高或过低."""
        if [each.kind for each in rest[:2]] == ["or", "state"] and rest[1].start - rest[0].end <= 1:
            return [Phrase(term, rest[1], rest[1].value)] if rest[1].value != state.value else []
        return []

    def _grade(self, term: Token, number: Number) -> str | None:
        return grade_number(number, self._curves[term.value]) if term.value in self._curves else None

    def _reading(self, term: Token, previous: Token, token: Token, rest: list[Token]) -> Phrase | None:
        number: Number = token.value
        stated = (
            self._text[max(0, token.start - 4) : token.start].rstrip('“"\\ ').endswith(("为", "是", "is", "was", "="))
        )
        if previous.kind == "reference" or not (number.unit or stated):
            return None
        changed = next((each.value for each in rest[:3] if each.kind == "number"), None)
        if changed and self._text.endswith(("从", "由", "from "), 0, token.start):
            state = self._grade(term, changed) or compare(changed, number)
            return Phrase(term, token, state) if state else None
        state = self._grade(term, number)
        if state is None and (number.is_reading or not number.unit):
            kinds = [each.kind for each in rest]
            later = rest[kinds.index("reference") :][:6] if "reference" in kinds else []
            reference = next((each.value for each in later if each.kind == "number"), None)
            state = "L" if number.high == 0 else compare(number, reference) if reference else None
        return Phrase(term, token, state) if state else None

    def _bare(self, tokens: list[Token], index: int) -> list[Phrase]:
        """A symptom that is only named is high, and a quantity that is absent is low."""
        term = tokens[index]
        if self._is(term, "symptoms"):
            describes = _DESCRIBED.match(self._text, term.end)
            return [] if describes or _measured(tokens, index) else [Phrase(term, None, "H")]
        for word in reversed(tokens[max(0, index - 2) : index]):
            absent = word.kind == "negation" and self._form(word) in ("无", "没", "没有", "no")
            if absent and unknown_between(self._text, word.end, term.start) <= 2:
                return [] if self._form(term) in self._lexicon.parts else [Phrase(term, word, "L")]
        return []


def _measured(tokens: list[Token], index: int) -> bool:
    return index > 0 and tokens[index - 1].kind == "measure"
