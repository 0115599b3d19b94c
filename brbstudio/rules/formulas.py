"""Derived attributes: arithmetic over columns and one another. A name with spaces or signs goes in quotes."""

import ast
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, reduce
from graphlib import CycleError, TopologicalSorter
from keyword import iskeyword
from operator import or_

import numpy as np
from simpleeval import SimpleEval

from brbstudio.core.errors import InputError
from brbstudio.core.language import listed, tr
from brbstudio.core.limits import MAX_FORMULA_LENGTH, MAX_WINDOW, refuse_above
from brbstudio.rules.parts import INFINITE, Attribute
from brbstudio.rules.reach import Growth, Reach
from brbstudio.rules.timeline import TOO_SHORT, Timeline, is_too_short

BLOCK = 32_000
"""Work on so few rows at a time stays in the processor's cache."""
_OPERATORS: dict[type, Callable[..., np.ndarray]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: lambda above, below: np.divide(above, below + 0.0),  # -0 would turn the sign of infinity
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_FUNCTIONS: dict[str, Callable[..., np.ndarray]] = {
    "abs": np.abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "ln": np.log,
    "log": np.log,
    "log10": np.log10,
    "log1p": np.log1p,
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
}
_OF_MANY = ("min", "max")
_OF_PREVIOUS = ("change", "rate")
_OF_WINDOW = ("mean", "spread", "slope")
_LOOKING_BACK = (*_OF_PREVIOUS, *_OF_WINDOW, "growth")
_TYPED_SIGNS = str.maketrans(dict(zip("（），＋－−＊×／÷", "(),+--**//", strict=True)) | {"^": "**"})
_NAME_IN_FORMULA = re.compile(r"""["“”`](?:\\.|[^"“”`\\])*["“”`]|'[^']*'|(?<![\w.])[^\W\d]\w*(?!\w|\s*[(（])""")
_PIECE = re.compile(r"""(?P<string>"(?:\\.|[^"\\])*"|'[^']*')|(?P<typed>“[^”]*”|`[^`]*`)|.""")


def quoted(column: str) -> str:
    """A column's name as it is written in a formula."""
    plain = column.isidentifier() and not iskeyword(column) and unicodedata.is_normalized("NFKC", column)
    return column if plain else '"' + column.replace("\\", "\\\\").replace('"', '\\"') + '"'


def variables(formula: str) -> tuple[str, ...]:
    """The names that a formula reads, in order. Raises `InputError` if it is not plain arithmetic."""
    return parsed(formula)[1]


def named_in(formula: str) -> tuple[str, ...]:
    """As `variables`, but a formula that is empty or still being written names nothing."""
    try:
        return variables(formula) if formula else ()
    except InputError:
        return ()


def with_name_replaced(formula: str, old: str, new: str) -> str:
    return _NAME_IN_FORMULA.sub(lambda name: new if named_in(name[0]) == (old,) else name[0], formula)


def building_blocks(attributes: Sequence[Attribute]) -> dict[str, Attribute]:
    """The derived attributes that a formula can name. Where `x` is `log(x)`, that name means the column."""
    return {each.name: each for each in attributes if each.formula and each.name not in named_in(each.formula)}


def in_order(attributes: Sequence[Attribute]) -> list[Attribute]:
    """The derived attributes, each after those that it builds on. Raises `CycleError`, with names, for a circle."""
    blocks = building_blocks(attributes)
    needs = {name: [part for part in named_in(each.formula) if part in blocks] for name, each in blocks.items()}
    others = [each for each in attributes if each.formula and blocks.get(each.name) is not each]
    return [blocks[name] for name in TopologicalSorter(needs).static_order()] + others


def circle_among(attributes: Sequence[Attribute]) -> list[str]:
    """The names along a circle of formulas, with the first again at the end. Empty if there is none."""
    try:
        in_order(attributes)
    except CycleError as error:
        return error.args[1][::-1]
    return []


def columns_behind(formula: str, blocks: Mapping[str, Attribute]) -> tuple[str, ...]:
    """The columns that a formula reads, itself or through the `building_blocks` that it names."""
    return _columns_behind(variables(formula), blocks)


def _columns_behind(names: Sequence[str], blocks: Mapping[str, Attribute]) -> tuple[str, ...]:
    seen: dict[str, None] = {}
    waiting = list(names[::-1])
    while waiting:
        if (name := waiting.pop()) not in seen:
            seen[name] = None
            waiting += variables(blocks[name].formula)[::-1] if name in blocks else ()
    return tuple(name for name in seen if name not in blocks)


def with_needs(attribute: Attribute, attributes: Sequence[Attribute]) -> tuple[Attribute, ...]:
    """This attribute, and then those among `attributes` that it takes to compute it."""
    blocks = building_blocks(attributes)
    known = {each.name: each for each in attributes if not each.formula} | blocks
    needed = [attribute]
    for each in needed:
        needed += [known[name] for name in named_in(each.formula) if name in known.keys() - {e.name for e in needed}]
    return tuple(needed)


def needs_format_2(attributes: Sequence[Attribute]) -> bool:
    """Whether a formula uses what format 1 does not have."""
    blocks = building_blocks(attributes)
    formulas = [each.formula for each in attributes if named_in(each.formula)]
    calls = (node for formula in formulas for node in ast.walk(parsed(formula)[0]) if isinstance(node, ast.Call))
    return any(name in blocks for formula in formulas for name in variables(formula)) or any(
        _window(call) or (ast.unparse(call.func) in _OF_MANY and len(call.args) != 2) for call in calls
    )


def look_backs(attributes: Sequence[Attribute]) -> dict[str, Reach]:
    """By the name of each attribute that looks back in time, the earlier samples that it needs."""
    found: dict[str, Reach] = {}
    blocks = building_blocks(attributes)

    def reach(node: ast.AST, names: tuple[str, ...]) -> Reach:
        if isinstance(node, ast.Name):
            return found.get(name, Reach()) if (name := names[int(node.id[1:])]) in blocks else Reach()
        parts = node.args if isinstance(node, ast.Call) else [*ast.iter_child_nodes(node)]
        inner = reduce(or_, (reach(part, names) for part in parts), Reach())
        if period := _period(node):
            read = {each.id for each in ast.walk(parts[0]) if isinstance(each, ast.Name)}
            columns = _columns_behind([name for at, name in enumerate(names) if f"x{at}" in read], blocks)
            return Reach(1, frozenset([Growth(period, columns, inner)]))
        return Reach(inner.count + max(_window(node) - 1, 0), inner.growths)

    for each in in_order(attributes) if blocks and not circle_among(attributes) else attributes:
        if named_in(each.formula) and (own := reach(*parsed(each.formula))):
            found[each.name] = own
    return found


def look_back_of(attributes: Sequence[Attribute]) -> Reach:
    """The earlier samples of a machine that it takes to compute them all. False if none looks back."""
    return reduce(or_, look_backs(attributes).values(), Reach())


def _window(node: ast.AST) -> int:
    """How many successive samples this part of a checked tree spans, if it is a function that looks back. Else 0."""
    match node:
        case ast.Call(func=ast.Name(id=name), args=[_, ast.Constant(value=float(count))]) if name in _OF_WINDOW:
            return int(count)
        case ast.Call(func=ast.Name(id=name)) if name in _LOOKING_BACK:
            return 2
    return 0


def period_of(formula: str) -> float | None:
    """The longest period of its `growth` calls. None if another function of the formula looks back."""
    periods = [_period(node) for node in ast.walk(parsed(formula)[0]) if _window(node)]
    return max(periods) if periods and all(periods) else None


def _period(node: ast.AST) -> float:
    match node:
        case ast.Call(func=ast.Name(id="growth"), args=[_, ast.Constant(value=float(period))]):
            return period
    return 0.0


def evaluate(formula: str, columns: Mapping[str, np.ndarray], timeline: Timeline | None = None) -> np.ndarray:
    """One value per row: NaN where a column has no reading or the result is undefined, as for `0 / 0`.

    An infinite result, as for `1 / 0`, is `±INFINITE`, and so is such a value among the columns.
    A value that lacks only earlier samples is `TOO_SHORT`. Without a `timeline`, no row has any.
    """
    tree, names = parsed(formula)
    with np.errstate(all="ignore"):
        return _evaluated(tree, {f"x{index}": columns[name] for index, name in enumerate(names)}, timeline)


def _evaluated(tree: ast.expr, columns: Mapping[str, np.ndarray], timeline: Timeline | None) -> np.ndarray:
    operands: dict[str, np.ndarray] = {}

    def plain(node: ast.expr) -> ast.expr:
        """With a name in place of each function that looks back."""
        match node:
            case ast.Name(id=name):
                operands[name] = columns[name]
            case ast.Call(func=ast.Name(id=function), args=[argument, *_]) if window := _window(node):
                from brbstudio.rules.windows import look_back  # Here, so that checking a rule base does not load numba.

                values = _unbounded(_evaluated(argument, columns, timeline))
                order = timeline or Timeline.without_time(len(values))
                values = look_back(function, values, window, order, _period(node))
                endless = np.flatnonzero(np.isinf(values))
                values[endless] = np.sign(values[endless]) * INFINITE
                operands[name := f"past{len(operands)}"] = values
                return ast.Name(name)
            case ast.Call(func=function, args=arguments):
                return ast.Call(function, [plain(each) for each in arguments], [])
            case ast.UnaryOp(op=sign, operand=operand):
                return ast.UnaryOp(sign, plain(operand))
            case ast.BinOp(left=left, op=operator, right=right):
                return ast.BinOp(plain(left), operator, plain(right))
        return node

    tree = plain(tree)
    result = np.empty(len(next(iter(operands.values()))))
    for rows in row_blocks(len(result)):
        result[rows] = _row_by_row(tree, {name: values[rows] for name, values in operands.items()})
    return result


def row_blocks(count: int) -> list[slice]:
    return [slice(start, start + BLOCK) for start in range(0, count, BLOCK)]


def _row_by_row(tree: ast.expr, operands: Mapping[str, np.ndarray]) -> np.ndarray:
    result = SimpleEval(_OPERATORS, _FUNCTIONS, operands).eval("", tree).astype(float)
    ordinary = np.logical_and.reduce([np.abs(values) < INFINITE for values in (result, *operands.values())])
    if len(odd := np.flatnonzero(~ordinary)):
        result[odd] = _with_gaps(tree, {name: values[odd] for name, values in operands.items()})
    return result


def _with_gaps(tree: ast.expr, operands: Mapping[str, np.ndarray]) -> np.ndarray:
    """For the few rows with something missing or infinite."""
    result = SimpleEval(_OPERATORS, _FUNCTIONS, {name: _unbounded(x) for name, x in operands.items()}).eval("", tree)
    usable = np.logical_and.reduce([np.isfinite(values) for values in operands.values()])
    result = np.where(usable & ~np.isnan(result), np.clip(result, -INFINITE, INFINITE), np.nan)
    lacking = np.flatnonzero(~usable)
    excused = [np.isfinite(x[lacking]) | is_too_short(x[lacking]) for x in operands.values()]
    result[lacking[np.logical_and.reduce(excused)]] = TOO_SHORT
    return result


def _unbounded(values: np.ndarray) -> np.ndarray:
    huge = (values == INFINITE) | (values == -INFINITE)
    return np.where(huge, values * np.inf, values) if huge.any() else values


@lru_cache(maxsize=256)
def parsed(formula: str) -> tuple[ast.expr, tuple[str, ...]]:
    """The checked tree, in which the names are `x0`, `x1` and so on, and those names."""
    refuse_above(MAX_FORMULA_LENGTH, len(formula), tr("characters in a formula"))
    names: dict[str, str] = {}

    def rebuilt(node: ast.expr) -> ast.expr:
        match node:
            case ast.Name(id=name) | ast.Constant(value=str(name)):
                return ast.Name(names.setdefault(name, f"x{len(names)}"))
            case ast.Constant(value=int(number) | float(number)):
                return ast.Constant(float(number))
            case ast.UnaryOp(op=sign, operand=operand) if type(sign) in _OPERATORS:
                return ast.UnaryOp(sign, rebuilt(operand))
            case ast.BinOp(left=left, op=operator, right=right) if type(operator) in _OPERATORS:
                return ast.BinOp(rebuilt(left), operator, rebuilt(right))
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name.lower() in _FUNCTIONS and (
                len(arguments) == 1 or (arguments and name.lower() in _OF_MANY)
            ):
                return ast.Call(ast.Name(name.lower()), [rebuilt(argument) for argument in arguments], [])
            case ast.Call(func=ast.Name(id=name)) if name.lower() in _LOOKING_BACK:
                argument, *window = _checked_look_back(name.lower(), node)
                return ast.Call(ast.Name(name.lower()), [rebuilt(argument), *map(rebuilt, window)], [])
        raise InputError(
            tr(
                "“{part}” is not allowed in a formula. Use column names, numbers, + - * / ^ and {functions}.",
                part=ast.unparse(node),
                functions=listed([*_FUNCTIONS, *_LOOKING_BACK]),
            )
        )

    try:
        tree = rebuilt(ast.parse(_plain_signs(formula), mode="eval").body)
    except InputError:
        raise
    except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError) as error:
        message = tr("The formula “{formula}” cannot be read. Put a name with spaces in quotes.", formula=formula)
        raise InputError(message) from error
    if not names:
        raise InputError(tr("The formula “{formula}” uses no column.", formula=formula))
    return tree, tuple(names)


def _checked_look_back(function: str, call: ast.Call) -> list[ast.expr]:
    """Its arguments: something that reads a column, and for some functions a number of samples or days."""
    match call:
        case ast.Call(args=[argument], keywords=[]) if function in _OF_PREVIOUS and _reads_column(argument):
            return call.args
        case ast.Call(args=[argument, ast.Constant(value=int(count) | float(count))], keywords=[]) if (
            function in _OF_WINDOW and _reads_column(argument) and 2 <= count <= MAX_WINDOW and count % 1 == 0
        ):
            return call.args
        case ast.Call(args=[argument, ast.Constant(value=int(days) | float(days))], keywords=[]) if (
            function == "growth" and _reads_column(argument) and 1e-6 <= days <= 1e12
        ):
            return call.args
    if function == "growth":
        raise InputError(tr("Write growth(x, d), where x is a column or a formula, and d a number of days."))
    if function in _OF_PREVIOUS:
        raise InputError(tr("Write {function}(x), where x is a column or a formula.", function=function))
    message = tr(
        "Write {function}(x, n), where x is a column or a formula, and n a number of samples from 2 to {most:,}.",
        function=function,
        most=MAX_WINDOW,
    )
    raise InputError(message)


def _reads_column(node: ast.AST) -> bool:
    parts = node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
    named = isinstance(node, ast.Name) or (isinstance(node, ast.Constant) and isinstance(node.value, str))
    return named or any(map(_reads_column, parts))


def _plain_signs(formula: str) -> str:
    """Signs as typed in Excel or with a Chinese keyboard. What stands in quotes stays as it is."""

    def plain(match: re.Match[str]) -> str:
        return match["string"] or (repr(match["typed"][1:-1]) if match["typed"] else match[0].translate(_TYPED_SIGNS))

    return _PIECE.sub(plain, formula.strip().removeprefix("=")).strip()
