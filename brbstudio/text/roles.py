"""Stage 5: what each phrase does in its case. Only those that keep the role `used` enter a rule."""

import re
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from brbstudio.text.lexicon import Lexicon
from brbstudio.text.phenomena import Phrase, Role, StateReader, unknown_between
from brbstudio.text.statements import Statement
from brbstudio.text.tokens import Token

_CONCLUDING = {"because", "verdict", "likelihood", "therefore"}
_SCOPE_ENDS = {"comma", "but", "because", "since", "leads_to", "finding", "verdict", "therefore"}
_EXPLAINED = re.compile("(?:故障)?的(?:主要|常见|可能|故障)?原因|是什么原因")
_NEGATION_REACH = 8
"""Unknown characters between a negation and what it denies."""
_RETRY_REACH = 80
"""Characters between a suspicion and the news that its remedy did not help."""
_SHORT = 20
_NEARBY = 24
"""Tokens."""


@dataclass(slots=True)
class Reading:
    """A statement with its phrases."""

    statement: Statement
    phrases: list[Phrase]


@dataclass(slots=True)
class _Scope:
    """What the cues so far say about the words that follow."""

    mode: str = ""
    """`cause`, `effect`, `observed` or nothing."""
    explaining: bool = False
    after_state: bool = False
    """Whether the effects that follow are those of a state."""
    denial: Token | None = None
    distance: int = 0
    check: bool = False
    instruction: bool = False
    inspected: bool = False
    """Whether a clause has ended in 检查, so that its result follows."""
    supposed: bool = False
    repairing: bool = False
    repaired: bool = False
    likelihood: Token | None = None
    clause: int = 0
    last: Phrase | None = None
    has_fault: bool = False
    links: int = 0
    """How far the chain of effects has gone from the first fault."""


def _rest_of_clause(tokens: list[Token], index: int) -> list[Token]:
    return list(takewhile(lambda token: token.kind != "comma", tokens[index + 1 : index + 1 + _NEARBY]))


def _last_conclusion(tokens: list[Token]) -> int:
    """可能会 foretells an effect, and concludes nothing."""
    pairs = pairwise(tokens)
    return max(
        (each.start for each, after in pairs if each.kind in _CONCLUDING and after.kind != "leads_to"), default=-1
    )


def _starts_a_chain(clause: list[Token]) -> bool:
    """Whether a clause goes from a fault of its own to an attribute."""
    kinds = [token.kind for token in clause if token.kind in ("fault", "leads_to", "attribute")]
    return kinds[:3] == ["fault", "leads_to", "attribute"]


def _leads_on(tokens: list[Token], index: int, last_state: int) -> bool:
    """Whether a chain of effects goes on from here to a state."""
    ahead = (token for token in tokens[index : index + _NEARBY] if token.kind in ("leads_to", "condition"))
    link = next(ahead, None)
    return link is not None and link.kind == "leads_to" and link.start < last_state


@dataclass
class CaseReader:
    text: str
    lexicon: Lexicon
    states: StateReader
    readings: list[Reading] = field(default_factory=list)
    _has_symptoms: bool = False
    _lists_causes: bool = False
    _list_likelihood: Token | None = None
    _causes: dict[str, list[Phrase]] = field(default_factory=dict)
    """The mentions of each fault that nothing has ruled out so far."""
    _consequences: set[str] = field(default_factory=set)
    _suspects: list[Phrase] = field(default_factory=list)

    def read(self, case: list[Statement]) -> list[Reading]:
        self._lists_causes = sum(each.listed and each.section == "cause" and not each.heading for each in case) > 1
        for statement in case:
            if statement.heading or not statement.listed:
                self._list_likelihood = None
            phrases = self.states.read(statement.tokens) if statement.kinds & {"attribute", "quantity"} else []
            phrases += [Phrase(token) for token in statement.tokens if token.kind == "fault"]
            phrases.sort(key=lambda phrase: phrase.anchor)
            self._clear_sound_parts(statement)
            if phrases or "persists" in statement.kinds:
                self._walk(statement, phrases)
            self._add_normal_outcome(statement, phrases)
            if statement.tokens and statement.heading == "cause" and not phrases:
                self._list_likelihood = self._heading_likelihood(statement)
            self.readings.append(Reading(statement, phrases))
        self._demote_symptom_faults()
        self._settle_candidates()
        return self.readings

    def _heading_likelihood(self, statement: Statement) -> Token | None:
        """可能的原因有: holds for every item below it."""
        before = self.readings[-1].statement.tokens[-2:] if self.readings and not statement.before else []
        return next((token for token in before + statement.tokens if token.kind == "likelihood"), None)

    def _walk(self, statement: Statement, phrases: list[Phrase]) -> None:
        tokens, in_causes = statement.tokens, statement.section == "cause"
        # Under a heading of causes, a long sentence after the first is a story and no longer a list.
        names_causes = in_causes and (statement.heading or statement.listed or statement.end - statement.start < _SHORT)
        scope = _Scope(mode="cause" if names_causes else "", explaining=in_causes, likelihood=self._list_likelihood)
        waiting = phrases[::-1]
        last_conclusion = _last_conclusion(tokens)
        last_state = max((phrase.anchor for phrase in phrases if phrase.state), default=-1)
        edge = statement.start
        for index, token in enumerate(tokens):
            scope.distance += unknown_between(self.text, edge, token.start) if scope.denial else 0
            edge = token.end
            while waiting and waiting[-1].anchor <= token.start:
                phrase, following = waiting.pop(), _rest_of_clause(tokens, index)
                phrase.clause = scope.clause
                role = self._unasserted(phrase, scope, statement, following)
                if phrase.state:
                    phrase.role = role or self._state_role(phrase, scope, statement, following, last_conclusion)
                else:
                    phrase.role = role or self._fault_role(phrase, scope, _leads_on(tokens, index, last_state))
                    self._note_fault(phrase, scope, following)
                scope.links += phrase.role == "state_as_cause" and scope.has_fault
                if phrase.role == "used":
                    scope.last = phrase
                if phrase.state and (phrase.role == "used" or scope.has_fault) and scope.mode == "effect":
                    scope.after_state = True
                scope.distance = 0
            self._advance(scope, tokens, index)
        if not in_causes:
            self._has_symptoms |= any(each.state not in ("", "N") and each.role == "used" for each in phrases)

    def _advance(self, scope: _Scope, tokens: list[Token], index: int) -> None:
        token = tokens[index]
        kind = token.kind
        if kind in _SCOPE_ENDS and not (scope.denial and scope.distance == 0 and kind in ("because", "since")):
            scope.denial, scope.repairing = None, False
        match kind:
            case "comma":
                scope.clause, scope.check = scope.clause + 1, False
                scope.inspected |= index > 0 and tokens[index - 1].kind == "measure" and not scope.instruction
                if scope.after_state and _starts_a_chain(_rest_of_clause(tokens, index)):
                    scope.mode, scope.after_state, scope.links = "", False, 0
                if scope.instruction and any(each.kind == "leads_to" for each in tokens[index : index + _NEARBY]):
                    scope.instruction = False
            case "negation" | "rules_out":
                scope.denial, scope.distance = token, 0
            case "and" | "or":
                # In 螺母未上紧或衬套磨损, the negation is part of the first cause.
                scope.denial = (
                    None if scope.distance and token.value != "、" and self._binds_tightly(scope) else scope.denial
                )
                scope.distance = 0
            case "number" if scope.mode == "cause" and not token.value.unit:
                scope.last = None  # a list that is numbered without any mark
            case "when":
                scope.mode, scope.instruction = "observed" if scope.mode == "cause" else scope.mode, False
            case "check":
                scope.check = True
            case "instruction":
                scope.instruction = True
            case "condition":
                scope.supposed = True
                scope.mode = "" if scope.mode == "effect" else scope.mode
            case "repair" | "cured":
                scope.repairing = scope.repaired = True
            case "persists":
                self._rule_out([each for each in self._suspects if token.start - each.anchor < _RETRY_REACH])
                scope.repaired = False
            case "leads_to" if not self._points_back(tokens, index):
                scope.after_state |= (
                    bool(scope.last and scope.last.state) or token.value in self.lexicon.lists["warnings"]
                )
                scope.mode, scope.links = "effect", scope.links + scope.has_fault
            case "likelihood":
                scope.likelihood = token
                happens = self.text.startswith(("发生", "出现", "产生", "伴"), token.end)
                if not happens and (scope.mode != "effect" or tokens[index - 1].kind == "comma"):
                    scope.mode = "cause"
            case "because" | "since" | "verdict" | "explained" | "finding" | "measure":
                scope.mode = "cause" if kind in ("because", "since", "explained") else "observed"
                scope.explaining, scope.after_state, scope.links = kind != "measure", False, 0
                scope.check |= kind == "measure" and self._prescribes(tokens, index)
                if kind in ("finding", "verdict"):
                    scope.likelihood = scope.likelihood if kind == "verdict" and scope.distance == 0 else None
                if kind != "measure" and not scope.supposed:
                    scope.instruction = scope.repaired = False

    def _prescribes(self, tokens: list[Token], index: int) -> bool:
        """油温高时，检查冷却器 tells the reader what to do. So does 检查堵塞情况."""
        ahead = _rest_of_clause(tokens, index)
        if any(each.kind in ("finding", "verdict") for each in tokens[index : index + _NEARBY]):
            return False
        after_condition = any(each.kind == "when" for each in tokens[max(0, index - 3) : index])
        asks = any(each.kind == "fault" and self.text.startswith("情况", each.end) for each in ahead)
        return asks or (after_condition and not any(each.kind == "state" for each in ahead))

    def _binds_tightly(self, scope: _Scope) -> bool:
        denial = scope.denial
        return (
            denial is not None and denial.kind == "negation" and (scope.mode == "cause" or denial.value in ("未", "没"))
        )

    def _points_back(self, tokens: list[Token], index: int) -> bool:
        """是缺油造成的。"""
        end = tokens[index].end
        return self.text[end : end + 2].removeprefix("的")[:1] in ",。;.\n"

    def _unasserted(self, phrase: Phrase, scope: _Scope, statement: Statement, following: list[Token]) -> Role | None:
        """The role of a phrase that the text asks about, prescribes or denies."""
        if phrase.role != "used":
            return phrase.role
        if scope.check:
            return "check"
        reports = scope.inspected or statement.kinds & {"because", "verdict", "finding", "leads_to"}
        if statement.section == "remedy" and not reports:
            return "repair"
        if (scope.instruction or scope.repairing) and not (statement.section == "cause" and statement.listed):
            return "repair"
        reach = 2 if phrase.state or self._binds_tightly(scope) else _NEGATION_REACH
        denied = scope.denial and scope.denial != phrase.word and scope.distance <= reach
        if denied and scope.denial and scope.denial.kind == "rules_out":
            return "repair" if self._ends_with_after(phrase, following) else "ruled_out"
        if scope.repaired and (denied or phrase.state == "N"):
            return "repair"
        if denied:
            return "negated"
        for place, token in enumerate(following):
            if token.kind == "denied" or (token.kind == "rules_out" and place + 1 == len(following)):
                return "ruled_out"
            if token.kind in _SCOPE_ENDS or token.kind in ("repair", "negation"):
                break
        return None

    def _ends_with_after(self, phrase: Phrase, following: list[Token]) -> bool:
        """排除短路后 means that it was mended."""
        return "后" in self.text[phrase.term.end : phrase.term.end + 3]

    def _state_role(
        self, phrase: Phrase, scope: _Scope, statement: Statement, following: list[Token], last_conclusion: int
    ) -> Role:
        next_word = next((token for token in following if token.kind != "stop"), None)
        if statement.section == "symptom" or (next_word and next_word.kind in ("explained", "because")):
            return "used"
        if (
            statement.section == "cause"
            and statement.listed
            and self._has_symptoms
            and "finding" not in statement.kinds
        ):
            return "state_as_cause"
        if self._is_blamed(phrase, following):
            return "state_as_cause"
        if scope.mode != "cause" or last_conclusion > phrase.anchor or (phrase.word and phrase.word.kind == "number"):
            return "used"
        if not statement.kinds & {"because", "likelihood", "explained"} and statement.section != "cause":
            return "state_as_cause" if scope.last and scope.last.state and not scope.has_fault else "used"
        if statement.listed and self._lists_causes:
            return "state_as_cause"
        if statement.section == "plain" and not (self._has_symptoms or self._causes or scope.last):
            # A first diagnosis that is stated as a fact, and may be explained in its turn.
            return "state_as_cause" if statement.kinds & {"likelihood", "or", "fault"} else "used"
        follows_fault = phrase.word and scope.last and not scope.last.state and scope.last.clause < scope.clause
        return "used" if follows_fault or (scope.last and scope.has_fault and scope.last.state) else "state_as_cause"

    def _is_blamed(self, phrase: Phrase, following: list[Token]) -> bool:
        """是电压过高引起的, but not 电压过高是短路引起的."""
        for token in following:
            if token.kind == "leads_to":
                return self._points_back([token], 0)
            if token.kind in ("since", *_CONCLUDING) or self.text[token.start : token.end] in ("是", "为"):
                break
            if token.kind == "fault" and following[0].kind not in ("and", "or"):
                break
        return False

    def _fault_role(self, phrase: Phrase, scope: _Scope, leads_on: bool) -> Role:
        if _EXPLAINED.match(self.text, phrase.term.end):
            return "consequence" if scope.after_state else "used" if self._has_symptoms or scope.last else "symptom"
        if phrase.term.value in self._consequences and (scope.mode == "effect" or not scope.explaining):
            return "consequence"
        if scope.mode == "effect":
            # An effect is a cause in its turn only near the start of a chain that explains a symptom.
            explains = scope.links <= 1 and scope.explaining + scope.has_fault + self._has_symptoms >= 2
            if scope.after_state or not (explains or leads_on):
                return "consequence"
        elif not scope.mode and scope.last and scope.last.state:
            form = self.text[phrase.term.start - 2 : phrase.term.end]
            if any(word in form for word in self.lexicon.lists["damage"]):
                return "consequence"
        return "used"

    def _note_fault(self, phrase: Phrase, scope: _Scope, following: list[Token]) -> None:
        if phrase.role in ("negated", "ruled_out"):
            self._rule_out(self._causes.pop(phrase.term.value, []))
        if phrase.role == "consequence" and phrase.term.value not in self._causes:
            self._consequences.add(phrase.term.value)
        if phrase.role != "used":
            return
        if scope.likelihood:
            phrase.word, phrase.likelihood = scope.likelihood, scope.likelihood.value
        elif following and following[0].kind == "likely_after":
            phrase.word, (_, phrase.likelihood) = following[0], self.lexicon.cues["很可能"]
        self._suspects = [*self._suspects[-_NEARBY:], phrase] if scope.has_fault else [phrase]
        self._causes.setdefault(phrase.term.value, []).append(phrase)
        scope.has_fault = True

    def _rule_out(self, phrases: list[Phrase]) -> None:
        for phrase in phrases:
            phrase.role = "ruled_out"

    def _clear_sound_parts(self, statement: Statement) -> None:
        """风扇正常 rules out an earlier 风扇故障."""
        if not self._causes or statement.kinds & {"repair", "cured", "check", "instruction", "condition"}:
            return
        start = statement.start
        for token in statement.tokens:
            if token.kind in ("comma", "negation"):
                start = token.end if token.kind == "comma" else statement.end
            elif (token.kind, token.value) == ("state", "N") or self.text.startswith("正常", token.start):
                for part in self.lexicon.half_pattern.finditer(self.text, max(start, token.start - 24), token.start):
                    for fault in self.lexicon.halves[part[0]].values():
                        self._rule_out(
                            [each for each in self._causes.pop(fault, []) if each.word or self._listed(each)]
                        )

    def _listed(self, phrase: Phrase) -> bool:
        return any(each.statement.listed and phrase in each.phrases for each in self.readings[-30:])

    def _add_normal_outcome(self, statement: Statement, phrases: list[Phrase]) -> None:
        """转角正常、电压正常时，电机正常."""
        if not self.lexicon.normal_outcome or {each.state for each in phrases} != {"N"}:
            return
        last = next(token for token in reversed(statement.tokens) if token.kind in ("state", "attribute"))
        concludes = statement.kinds & (_CONCLUDING | {"when", "condition"})
        if concludes and last.value == "N" and last.start > phrases[-1].anchor:
            phrases.append(Phrase(last._replace(kind="fault", value=self.lexicon.normal_outcome)))

    def _settle_candidates(self) -> None:
        """Once an inspection has found the fault, the rest of an earlier list of suspects is out."""
        candidates: list[Phrase] = []
        found: set[str] = set()
        for reading in self.readings if self._lists_causes else ():
            statement = reading.statement
            faults = [phrase for phrase in reading.phrases if not phrase.state and phrase.role == "used"]
            if statement.listed and statement.section == "cause" and "finding" not in statement.kinds:
                candidates += [] if found else faults
            elif candidates and statement.section != "remedy" and (found or statement.kinds & {"finding", "verdict"}):
                found.update(phrase.term.value for phrase in faults)
        self._rule_out([each for each in candidates if found and each.term.value not in found])

    def _demote_symptom_faults(self) -> None:
        """A fault among the symptoms is one of them, if the case goes on to name its causes."""
        explained = any(
            reading.statement.section in ("cause", "diagnosis") and not phrase.state and phrase.role == "used"
            for reading in self.readings
            for phrase in reading.phrases
        )
        for reading in self.readings if explained else ():
            statement = reading.statement
            if statement.section == "symptom" and not statement.kinds & {
                "leads_to",
                "because",
                "since",
                "finding",
            }:
                for phrase in reading.phrases:
                    phrase.role = "symptom" if not phrase.state and phrase.role == "used" else phrase.role
