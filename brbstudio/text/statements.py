"""Stage 3: cases, and in them sentences and list items, each under its heading."""

from dataclasses import dataclass, field
from typing import Literal

from brbstudio.text.tokens import Token

Section = Literal["plain", "symptom", "cause", "diagnosis", "remedy"]
_SECTIONS: dict[str, Section] = {
    "symptom_heading": "symptom",
    "cause_heading": "cause",
    "diagnosis_heading": "diagnosis",
    "remedy_heading": "remedy",
}
_BREAKS = {"end", "paragraph", "blank_line", "line", "item", "case"}
INVESTIGATION = {"finding", "measure"}
# After a blank line, a paragraph that opens with one of these goes on with the same case.
_CONTINUATION = {
    "cause_heading",
    "diagnosis_heading",
    "remedy_heading",
    "because",
    "therefore",
    "verdict",
    "likelihood",
}
_OPENING_LENGTH = 6
_MOST_TOKENS = 200
"""A longer sentence ends at its next comma. Each rule quotes its sentence, so time would not be linear."""


@dataclass(slots=True)
class Statement:
    start: int
    end: int = 0
    tokens: list[Token] = field(default_factory=list)
    kinds: set[str] = field(default_factory=set)
    before: set[str] = field(default_factory=set)
    """The kinds of break between it and the statement before."""
    section: Section = "plain"
    item: int | None = None
    """Where the list item starts that it belongs to."""

    @property
    def listed(self) -> bool:
        return self.item is not None

    @property
    def heading(self) -> Section | None:
        return next((_SECTIONS[token.kind] for token in self.tokens if token.kind in _SECTIONS), None)


def split_cases(tokens: list[Token], text: str) -> list[list[Statement]]:
    cases: list[list[Statement]] = [[]]
    section: Section = "plain"
    explained = listed = False
    for statement in _statements(tokens, text):
        heading, case = statement.heading, cases[-1]
        if case and (_opens_case(statement, case[-1]) or (heading == "symptom" and explained)):
            has_title = heading == "symptom" and len(case) > 1 and _is_title(case[-1], statement)
            cases.append(case := [case.pop()] if has_title else [])
            section, explained, listed = "plain", False, False
            if has_title:
                case[0].section = "plain"
        new_paragraph = bool(statement.before & {"paragraph", "blank_line"})
        listed = "item" in statement.before or (listed and not new_paragraph and not heading)
        if heading:
            section = heading
            if heading == "cause" and case and _is_next_subject(case[-1]):
                case[-1].section, case[-1].item = "plain", None
        elif new_paragraph and not listed and section in ("cause", "remedy") and not _only_heading(case[-1]):
            section = "plain"
        elif section == "cause" and not listed and statement.kinds & INVESTIGATION:
            section = "diagnosis"
        explained = explained or _tells_a_case(statement, is_first=not case)
        if listed:
            statement.item = statement.start if "item" in statement.before else case[-1].item
        statement.section = section
        case.append(statement)
    return cases


def _statements(tokens: list[Token], text: str) -> list[Statement]:
    statements, current = [], Statement(0)
    for token in [*tokens, Token(len(text), len(text), "end")]:
        if (
            token.kind == "symptom_heading"
            and "comma" in current.kinds
            and ":" not in text[token.end - 1 : token.end + 1]
        ):
            continue  # It is part of a sentence.
        # A heading ends what stands before it, but a title may run straight into 故障现象.
        cuts = token.kind in _SECTIONS and (token.kind != "symptom_heading" or bool(current.kinds & set(_SECTIONS)))
        overlong = token.kind == "comma" and len(current.tokens) > _MOST_TOKENS
        if token.kind in _BREAKS or cuts or overlong:
            if token.start > current.start:
                current.end = token.end if token.kind == "end" else token.start
                statements.append(current)
                current = Statement(token.start)
            if not cuts:
                current.start = max(current.start, token.end)
                current.before.add(token.kind)
                continue
        current.tokens.append(token)
        current.kinds.add(token.kind)
    return statements


def _opens_case(statement: Statement, previous: Statement) -> bool:
    opening = {token.kind for token in statement.tokens[:6] if token.start <= statement.start + _OPENING_LENGTH}
    has_own_symptom = "attribute" in opening and not opening & (INVESTIGATION | set(_SECTIONS))
    if "case" in statement.before or "another_case" in opening:
        return True
    if "unsolved" in previous.kinds and has_own_symptom:
        return True
    if "blank_line" not in statement.before or _only_heading(previous):
        return False
    in_list = "item" in statement.before and previous.section in ("cause", "diagnosis", "remedy")
    return not in_list and (has_own_symptom or not opening & (_CONTINUATION | INVESTIGATION))


def _is_next_subject(statement: Statement) -> bool:
    """Whether the sentence before a heading of causes is what they explain, and no longer part of the last list."""
    names_symptom = "attribute" in statement.kinds and "fault" not in statement.kinds
    in_earlier_part = statement.section in ("cause", "remedy") and not statement.heading
    return in_earlier_part and (names_symptom or not statement.listed)


def _tells_a_case(statement: Statement, is_first: bool) -> bool:
    """Whether a heading of symptoms after this starts another case. A form may put its causes first."""
    if statement.heading:
        return statement.heading != "cause" or not is_first
    return bool(statement.kinds & {"because", "finding"}) or {"fault", "attribute"} <= statement.kinds


def _only_heading(statement: Statement) -> bool:
    last = next(
        (token for token in reversed(statement.tokens) if token.kind not in ("comma", "stop", "likelihood")), None
    )
    return last is not None and last.kind in (*_SECTIONS, "because") and statement.end - last.end <= 1


def _is_title(statement: Statement, following: Statement) -> bool:
    return "line" in following.before and "end" not in following.before and statement.before & _BREAKS > {"end"}
