"""What the cue words of a statement say about the words after them. Stage 5 reads phrases in this light."""

from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from brbstudio.text.lexicon import Lexicon
from brbstudio.text.phenomena import LOOK_AHEAD, Phrase, unknown_between
from brbstudio.text.tokens import Token

SCOPE_ENDS = {"comma", "but", "because", "since", "leads_to", "finding", "verdict", "therefore"}
_OWN_CHAIN = ["fault", "leads_to", "attribute"]


def rest_of_clause(tokens: list[Token], index: int) -> list[Token]:
    return list(takewhile(lambda token: token.kind != "comma", tokens[index + 1 : index + 1 + LOOK_AHEAD]))


def points_back(text: str, link: Token) -> bool:
    """The 造成 of 是缺油造成的。"""
    return text[link.end : link.end + 2].removeprefix("的")[:1] in ",。;.\n"


@dataclass(slots=True)
class Scope:
    text: str
    lexicon: Lexicon
    tokens: list[Token]
    edge: int
    """How far the text has been read."""
    mode: Literal["", "cause", "effect", "observed"] = ""
    explaining: bool = False
    has_found: bool = False
    likelihood: Token | None = None
    clause: int = 0

    after_state: bool = False
    """Whether the effects that follow are those of a state."""
    last: Phrase | None = None
    has_fault: bool = False

    denial: Token | None = None
    distance: int = 0
    """Unknown characters since the denial, or since the last thing that it denied."""

    check: bool = False
    instruction: bool = False
    inspected: bool = False
    """Whether a clause has ended in 检查, so that its result follows."""
    supposed: bool = False
    repairing: bool = False
    repaired: bool = False

    @property
    def denies_tightly(self) -> bool:
        """In 螺母未上紧或衬套磨损, the negation is part of the first cause."""
        if self.denial is None or self.denial.kind != "negation":
            return False
        return self.mode in ("cause", "effect") or self.denial.value in self.lexicon.lists["tight_negations"]

    def reach(self, token: Token) -> None:
        self.distance += unknown_between(self.text, self.edge, token.start) if self.denial else 0
        self.edge = token.end

    def note(self, phrase: Phrase) -> None:
        if phrase.role == "used":
            self.last = phrase
            self.has_fault |= not phrase.state
        if phrase.state and (phrase.role == "used" or self.has_fault) and self.mode == "effect":
            self.after_state = True
        if phrase.word == self.denial:
            self.denial = None  # The 无 of 无电压 is spent.
        self.distance = 0

    def advance(self, index: int) -> None:
        token = self.tokens[index]
        kind = token.kind
        if self.denial and token.start - self.denial.end <= 1 and kind in ("because", "since", "finding"):
            return  # 并非由于 and 并未发现 go on denying.
        if kind in SCOPE_ENDS:
            self.denial, self.repairing = None, False
        match kind:
            case "comma":
                self._start_clause(index)
            case "negation" | "rules_out":
                self.denial, self.distance = token, 0
            case "and" | "or":
                if self.distance and token.value != "、" and self.denies_tightly:
                    self.denial = None
                self.distance = 0
            case "number" if self.mode == "cause" and not token.value.unit:
                self.last = None  # a list that is numbered without any mark
            case "when":
                self.mode, self.instruction = "observed" if self.mode == "cause" else self.mode, False
            case "but" if self.mode == "cause" and token.value == "而" and self._follows_since(index):
                self.mode = "effect"
            case "subject":
                self.mode = "observed"
            case "check":
                self.check = True
            case "instruction":
                self.instruction = True
            case "condition":
                self.supposed = True
                self.mode = "" if self.mode == "effect" else self.mode
            case "repair" | "cured" if not self._starts_a_name(token):
                self.repairing = self.repaired = True
            case "afterwards":
                self.repairing = False
            case "persists":
                self.repaired = False
            case "leads_to" if not points_back(self.text, token):
                self.after_state |= bool(self.last and self.last.state) or token.value in self.lexicon.lists["warnings"]
                self.mode = "effect"
            case "likelihood":
                self._hedge(index)
            case "because" | "since" | "verdict" | "explained" | "finding" | "measure":
                self._explain(index)

    def _start_clause(self, index: int) -> None:
        self.clause, self.check = self.clause + 1, False
        self.inspected |= index > 0 and self.tokens[index - 1].kind == "measure" and not self.instruction
        chain = [each.kind for each in rest_of_clause(self.tokens, index)] if self.after_state else []
        if [kind for kind in chain if kind in ("fault", "leads_to", "attribute")][:3] == _OWN_CHAIN:
            self.mode, self.after_state = "", False
        if self.instruction and any(each.kind == "leads_to" for each in self.tokens[index : index + LOOK_AHEAD]):
            self.instruction = False

    def _follows_since(self, index: int) -> bool:
        """因缺油而升高."""
        clause = takewhile(lambda token: token.kind != "comma", reversed(self.tokens[max(0, index - 6) : index]))
        return any(token.kind == "since" for token in clause)

    def _starts_a_name(self, verb: Token) -> bool:
        """紧固螺栓松动 tightens nothing, even where the term is 螺栓松动."""
        longest = self.lexicon.cue_pattern.match(self.text, verb.start)
        return longest is not None and longest.end() > verb.end

    def _hedge(self, index: int) -> None:
        """可能是 names a cause, but 可能发生 and 可能烧坏 foretell an effect."""
        self.likelihood = self.tokens[index]
        if self.text.startswith(self.lexicon.lists["happenings"], self.likelihood.end):
            return
        if self.mode != "effect" or self.tokens[index - 1].kind == "comma":
            self.mode = "cause"

    def _explain(self, index: int) -> None:
        kind = self.tokens[index].kind
        self.mode = "cause" if kind in ("because", "since", "explained") else "observed"
        self.explaining, self.after_state = kind != "measure", False
        self.has_found |= kind == "finding"
        self.check |= kind == "measure" and self._prescribes(index)
        spent = self.last is not None and self.likelihood is not None and self.likelihood.start < self.last.anchor
        if kind == "finding" or (kind in ("verdict", "because") and spent):
            self.likelihood = None
        if kind != "measure" and not self.supposed:
            self.instruction = self.repaired = False

    def _prescribes(self, index: int) -> bool:
        """油温高时，检查冷却器 tells the reader what to do. So does 检查堵塞情况."""
        ahead = rest_of_clause(self.tokens, index)
        if any(each.kind in ("finding", "verdict") for each in self.tokens[index : index + LOOK_AHEAD]):
            return False
        after_condition = any(each.kind == "when" for each in self.tokens[max(0, index - 3) : index])
        asks = any(each.kind == "fault" and self.text.startswith("情况", each.end) for each in ahead)
        return asks or (after_condition and not any(each.kind == "state" for each in ahead))
