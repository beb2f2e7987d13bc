"""Freezes a step's variables into a state, which is a nested tuple of integers, and thaws it again.

Two states are equal only if the game must go on alike from both. So a state keeps each value's type, and
which names are for one and the same list. A value that it cannot hold whole makes the game unsolvable.

A value is a code, a list of codes, or a tuple that starts with one of the tags below.
"""

import itertools
import operator
import random
import warnings
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from types import BuiltinMethodType, CellType, FunctionType, MethodType, MethodWrapperType, SimpleNamespace
from typing import Any

import numpy as np

from dicesim.own_game.states.attempt import DICTS, SETS, Attempt, Unsolvable, length_at, total_at
from dicesim.own_game.states.values.constants import UNSET, attributes, mark_of, tag
from dicesim.own_game.states.values.stand_ins import Reader
from dicesim.own_game.states.values.summed import SummedList
from dicesim.own_game.states.values.unordered import UnorderedDict, UnorderedList, UnorderedSet
from dicesim.own_game.states.values.unread import SLICE_IN_DOUBT, Pile, Place, Unread, UnreadDeque, UnreadList

State = tuple[Any, ...]
_KINDS = "same list bag unread places pile tuple set dict object function call array"
SAME, LIST, BAG, UNREAD, PLACES, PILE, TUPLE, SET, DICT, OBJECT, FUNCTION, CALL, ARRAY = map(
    tag, _KINDS.split()
)
_MORE_KINDS = ("summed", "deque", "unread deque", "unread slice", "frozenset")
SUMMED, DEQUE, UNREAD_DEQUE, UNREAD_SLICE, FROZENSET = map(tag, _MORE_KINDS)
TAGS = frozenset(map(tag, [*_KINDS.split(), *_MORE_KINDS]))
_INT = frozenset([int])
_DICTS = (dict, Counter, defaultdict, OrderedDict)
_SEQUENCE_ITERATORS = {type(iter(each)) for each in ([0], (0,), "a", "é")}
_REBUILT = {
    *(type(iter(range(size))) for size in (1, 2**70)),
    *(type(reversed(each)) for each in ([0], (0,), deque([0]))),
    *(type(iter(each)) for each in ({0: 0}, {0}, deque([0]))),
    *(enumerate, zip, itertools.count, itertools.cycle, itertools.repeat, itertools.islice, itertools.chain),
    *(itertools.product, itertools.combinations, itertools.permutations, partial, random.Random),
    *(map, filter, operator.itemgetter, operator.attrgetter),
}
"""The `__reduce__` of these types tells all that there is to them."""
_PLAIN_ERRORS = {
    *(BaseException, Exception, ArithmeticError, AssertionError, IndexError, KeyError, LookupError),
    *(RuntimeError, ValueError, ZeroDivisionError),
}
"""These hold nothing but their `args` and where they were raised, which a state leaves out."""


class OwnObject:
    """The base of dicesim's classes that a state holds as it holds the user's: by their attributes."""


def shares_cells(function: FunctionType) -> bool:
    """Whether it may share a variable, which can change, with the function that made it."""
    return (
        bool(function.__closure__) and function.__code__.co_firstlineno in function.__globals__["_ds_unboxed"]
    )


class _SharedAfterAll(Exception):
    """A list was cut down to what its loop has yet to read, and then met again."""


class States:
    def __init__(self, attempt: Attempt) -> None:
        self.attempt, self.constants = attempt, attempt.constants
        self.slots: list[Any] = []
        """While a script is being written, these are the slots of the unread places last frozen, in order."""

    def freeze(self, *values: Any) -> State:
        """Most states hold numbers and flat lists, and take the short way here."""
        state: list[Any] = []
        attempt, codes, lists = self.attempt, self.constants.codes, []
        for value in values:
            if type(value) is int:
                state.append(value)
            elif (code := codes.get(id(value))) is not None:
                state.append(code)
            elif (
                type(value) is list and id(value) not in lists and not (attempt.appended or attempt.replaced)
            ):
                flat = tuple(value) if _INT.issuperset(map(type, value)) else self.constants.codes_of(value)
                if flat is None:
                    break
                lists.append(id(value))
                state.append(flat)
            elif (code := self.constants.code_of(value)) is not None:
                state.append(code)
            else:
                break
        else:
            return tuple(state)
        try:
            frozen = (freezer := _Freezer(attempt, cuts_lists=True)).all(values)
        except _SharedAfterAll:
            frozen = (freezer := _Freezer(attempt, cuts_lists=False)).all(values)
        if freezer.places and attempt.dice.script:
            self.slots = [place.slot for place in freezer.places]
        return frozen

    def thaw(self, state: Sequence[Any]) -> list[Any]:
        values = (thawer := _Thawer(self.attempt)).all(state)
        if thawer.places and self.attempt.dice.script:
            for place, slot in zip(thawer.places, self.slots, strict=True):
                place.slot = slot
        return values


class _Freezer:
    def __init__(self, attempt: Attempt, cuts_lists: bool) -> None:
        self._attempt, self._constants, self._cuts_lists = attempt, attempt.constants, cuts_lists
        self._seen: dict[int, tuple[int, Any]] = {}
        self._cut: set[int] = set()
        self.places: dict[Place, int] = {}

    def all(self, values: Any) -> State:
        self._attempt.extra_work += 1 + len(values) // 2
        return tuple([value if type(value) is int else self._one(value) for value in values])

    def _one(self, value: Any) -> Any:
        value = self._attempt.replaced.get(id(value), value)
        kind = type(value)
        may_have_a_code = kind not in _CHANGEABLE or id(value) in self._constants.codes
        if may_have_a_code and (code := self._constants.code_of(value)) is not None:
            return code
        if issubclass(kind, tuple) and not hasattr(value, "__dict__"):
            return (TUPLE, *self.all([kind, *value]))
        if id(value) in self._cut:
            raise _SharedAfterAll
        if id(value) in self._seen:
            return SAME, self._seen[id(value)][0]
        self._seen[id(value)] = len(self._seen), value
        return _CHANGEABLE.get(kind, _Freezer._other)(self, value)

    def _list(self, items: list, shortcut: str = "", owner: Any = None) -> Any:
        """`owner` is the stand-in that holds the items, if there is one."""
        place = self._attempt.appended.get(id(items if owner is None else owner), (None, ""))[1]
        plan = self._attempt.plan
        if place and items and plan.allows(total_at(place)) and _INT.issuperset(map(type, items)):
            return self._by_total(sum(items), len(items), place, items)
        shortcut = shortcut or place
        codes = self._constants.codes_of(items)
        if codes is None:
            return (LIST, *self.all(items))
        # A trial that follows the choices is never thawed, so there a stand-in must stay one.
        if shortcut and (len(set(codes)) > 1 or self._attempt.plan.sees_all):
            return BAG, self._constants.code_of(shortcut), tuple(sorted(codes))
        return codes

    def _unordered_list(self, items: UnorderedList) -> Any:
        if items.shortcut and self._constants.codes_of(items.held) is None:
            items.in_order()
        return self._list(items.held, items.shortcut, items)

    def _by_total(self, total: int, length: int, place: str, items: Sequence[int] = ()) -> Any:
        held = tuple([number for number in self._attempt.plan.numbers_asked_for(place) if number in items])
        kept_length = None if self._attempt.plan.allows(length_at(place)) else length
        return self._summed_list(SummedList(total, kept_length, place, held, self._attempt))

    def _summed_list(self, items: SummedList) -> Any:
        return SUMMED, *self.all([items.total_so_far, items.length, items.place, items.held_numbers])

    def _deque(self, items: deque) -> Any:
        return DEQUE, *self.all([items.maxlen, *items])

    def _unread(self, items: Unread) -> Any:
        entries, is_list = items.settled(), type(items) is UnreadList
        if id(items) in self._attempt.appended:  # A hand that began as a roll forgets as any other does.
            place = self._attempt.appended[id(items)][1]
            plan = self._attempt.plan
            is_only_summed = plan.allows(total_at(place)) and not plan.numbers_asked_for(place)
            if is_only_summed and (total := items.thrown_total()) is not None:
                return self._by_total(total, len(items), place)
            if (thrown := items.thrown_items()) is not None and self._constants.codes_of(thrown) is not None:
                return self._list(thrown, owner=items)
        if Place not in map(type, entries) and not self._attempt.plan.sees_all:
            return self._list(entries) if is_list else self._deque(entries)
        self._attempt.extra_work += len(entries) // 4
        runs: list[Any] = []
        for pile, run in groupby(entries, self._pile_of_a_new_place):
            if pile is None:
                runs += [
                    self._one(entry) if type(entry) is not Place else (PLACES, self.places[entry])
                    for entry in run
                ]
            else:
                runs.append((PLACES, sum(1 for _ in run), self._one(pile)))
        is_in_doubt = items.is_slice and Place in map(type, entries)
        if is_list:
            return UNREAD_SLICE if is_in_doubt else UNREAD, *runs
        if is_in_doubt:
            raise Unsolvable(SLICE_IN_DOUBT)
        return UNREAD_DEQUE, self._one(entries.maxlen), *runs

    def _pile_of_a_new_place(self, entry: Any) -> Pile | None:
        if type(entry) is not Place or entry in self.places:
            return None
        self.places[entry] = len(self.places)
        return entry.pile

    def _pile(self, pile: Pile) -> Any:
        left = [item for item, count in zip(pile.items, pile.counts, strict=True) if count]
        return PILE, pile.sides, pile.summed, tuple(filter(None, pile.counts)), self.all(left)

    def _set(self, items: Any) -> Any:
        if (codes := self._constants.codes_of(items.held if type(items) is UnorderedSet else items)) is None:
            raise self._cannot_hold(items)
        return FROZENSET if isinstance(items, frozenset) else SET, tuple(sorted(codes))

    def _dict(self, mapping: Any) -> Any:
        is_unordered = type(mapping) is UnorderedDict
        held = mapping.held if is_unordered else mapping
        keys, codes = list(held), self._constants.codes_of(held)
        forgets = codes is not None and type(held) is not OrderedDict and self._attempt.plan.allows(DICTS)
        if forgets:
            keys = [key for _, key in sorted(zip(codes or (), keys, strict=True))]
        elif is_unordered:
            mapping.in_order()
        maker = self._flat([type(held), getattr(held, "default_factory", None)])
        return DICT, int(forgets), maker, self._flat(keys), self._flat([held[key] for key in keys])

    def _flat(self, values: list) -> State:
        """Gives the same as `all`, and sooner where the values are constants, as a dict's mostly are."""
        if _CHANGEABLE.keys().isdisjoint(map(type, values)) and (codes := self._constants.codes_of(values)):
            self._attempt.extra_work += 1 + len(values) // 2
            return codes
        return self.all(values)

    def _other(self, value: Any) -> Any:
        kind = type(value)
        if kind in _SEQUENCE_ITERATORS or kind is Reader:
            return self._iterator(value)
        if (
            kind is FunctionType
            and self._constants.is_own(value)
            and mark_of(value.__code__)
            and not shares_cells(value)
        ):
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            module = self._constants.code_of(value.__globals__["_ds_module"])
            parts = [value.__defaults__, value.__kwdefaults__, vars(value) or None, *cells]
            return FUNCTION, self._constants.code_of(value.__code__), module, self.all(parts)
        if kind is MethodType and self._constants.is_own(value.__func__):
            return CALL, self.all([MethodType, value.__func__, value.__self__])
        if kind in (MethodType, BuiltinMethodType, MethodWrapperType):
            return CALL, self.all([getattr, value.__self__, value.__name__])
        if kind is np.ndarray and value.base is None and value.dtype.kind in "biuf":
            return ARRAY, self.all([value.dtype.str, value.shape, value.tobytes()])
        if kind in _REBUILT:
            with warnings.catch_warnings(action="ignore"):
                function, arguments, *state = value.__reduce__()
            return CALL, self.all([function, *arguments]), *self.all(state[:1])
        if isinstance(value, BaseException) and all(map(self._is_plain_error, kind.__mro__[:-1])):
            held = {"args": value.args, **attributes(value)}
            return OBJECT, self._constants.code_of(kind), self.all(held), self.all(held.values())
        if kind is SimpleNamespace or all(map(self._is_plain_class, kind.__mro__[:-1])):
            held = attributes(value)
            return OBJECT, self._constants.code_of(kind), self.all(held), self.all(held.values())
        raise self._cannot_hold(value)

    def _is_plain_error(self, kind: type) -> bool:
        return kind in _PLAIN_ERRORS or self._is_plain_class(kind)

    def _is_plain_class(self, kind: type) -> bool:
        is_a_mere_base = kind.__module__ in ("abc", "typing") or issubclass(kind, OwnObject)
        return is_a_mere_base or (id(kind) in self._constants.shared and "__del__" not in vars(kind))

    def _iterator(self, iterator: Any) -> Any:
        """What a loop has passed is forgotten, unless something else can still read it."""
        if type(iterator) is Reader:
            items, at, step = iterator.items, iterator.at, iterator.step
        else:
            _, (items,), *rest = iterator.__reduce__()
            at, step = sum(rest), 1
        items = self._attempt.replaced.get(id(items), items)
        is_alone = type(items) in (tuple, str) or (self._cuts_lists and id(items) not in self._seen)
        can_be_cut = step == 1 and type(items) not in (deque, UnreadDeque)
        if can_be_cut and is_alone and id(items) not in self._constants.shared:
            if type(items) not in (tuple, str):
                if id(items) in self._cut:
                    raise _SharedAfterAll
                self._cut.add(id(items))
            items, at = items.like(items.entries[at:]) if type(items) is UnreadList else items[at:], 0
        return CALL, self.all([Reader, items, at, step])

    def _cannot_hold(self, value: Any) -> Unsolvable:
        name = value.__class__.__name__
        return Unsolvable(
            f"It keeps a {name} from one throw to the next, which the solver cannot compare with another. "
            "Keep to numbers, text, tuples, lists, dicts, sets and objects of your own classes."
        )


_CHANGEABLE: dict[type, Any] = {
    list: _Freezer._list,
    UnorderedList: _Freezer._unordered_list,
    SummedList: _Freezer._summed_list,
    UnreadList: _Freezer._unread,
    UnreadDeque: _Freezer._unread,
    deque: _Freezer._deque,
    Pile: _Freezer._pile,
    set: _Freezer._set,
    UnorderedSet: _Freezer._set,
    **dict.fromkeys([*_DICTS, UnorderedDict], _Freezer._dict),
}


class _Thawer:
    """It meets the values that can change in the order in which they were frozen, and numbers them alike."""

    def __init__(self, attempt: Attempt) -> None:
        self._attempt, self._value_of = attempt, attempt.constants.values.get
        self._made: list[Any] = []
        self._methods: dict[int, FunctionType] = {}
        """The functions of the bound methods whose objects are still being thawed, by the method's number."""
        self.places: list[Place] = []

    def all(self, frozen: Sequence[Any]) -> list[Any]:
        self._attempt.extra_work += 1
        value_of = self._value_of
        return [value_of(each, each) if type(each) is int else self._one(each) for each in frozen]

    def _one(self, frozen: Any) -> Any:
        kind = frozen[0] if frozen else None
        if kind == SAME:
            return self._made_before(frozen[1])
        if kind == TUPLE:
            maker, *items = self.all(frozen[1:])
            return tuple.__new__(maker, items)
        self._made.append(UNSET)
        number = len(self._made) - 1
        made = self._made[number] = _MAKERS[kind](self, *frozen[1:]) if kind in TAGS else self.all(frozen)
        return made

    def _made_before(self, number: int) -> Any:
        if self._made[number] is UNSET and number in self._methods:
            self._made[number] = MethodType(self._methods[number], self._made_before(number + 1))
        if self._made[number] is UNSET:
            raise Unsolvable("It keeps values that refer to each other in a way that the solver cannot copy.")
        return self._made[number]

    def _note(self, made: Any) -> Any:
        """Call it before the value's parts are thawed, since they may refer to it."""
        self._made[-1] = made
        return made

    def _list(self, *frozen: Any) -> list:
        items = self._note([])
        items += self.all(frozen)
        return items

    def _bag(self, shortcut: int, codes: State) -> Any:
        return UnorderedList(self.all(codes), self._value_of(shortcut, ""), self._attempt)

    def _summed(self, *parts: int) -> SummedList:
        total, length, place, held = self.all(parts)
        return SummedList(total, length, place, held, self._attempt)

    def _deque(self, maxlen: int, *frozen: Any) -> deque:
        items = self._note(deque(maxlen=self._value_of(maxlen, maxlen)))
        items += self.all(frozen)
        return items

    def _unread_list(self, *runs: Any) -> Unread:
        return self._filled(self._note(UnreadList([], self._attempt)), runs)

    def _unread_slice(self, *runs: Any) -> Unread:
        items = self._unread_list(*runs)
        items.is_slice = self._attempt.has_slice_in_doubt = True
        return items

    def _unread_deque(self, maxlen: int, *runs: Any) -> Unread:
        entries: deque = deque(maxlen=self._value_of(maxlen, maxlen))
        return self._filled(self._note(UnreadDeque(entries, self._attempt)), runs)

    def _filled(self, items: Unread, runs: State) -> Unread:
        for run in runs:
            if type(run) is int or run[:1] != (PLACES,):
                items.entries += self.all([run])
            elif len(run) == 2:
                items.entries.append(self.places[run[1]])
            else:
                pile = self._one(run[2])
                places = [Place(pile) for _ in range(run[1])]
                self.places += places
                items.entries += places
        return items

    def _pile(self, sides: int, summed: State, counts: State, items: State) -> Pile:
        pile = self._note(Pile([], list(counts), sides, summed))
        pile.items = self.all(items)
        return pile

    def _set(self, codes: State) -> Any:
        return UnorderedSet(set(self.all(codes)), SETS, self._attempt)

    def _frozenset(self, codes: State) -> Any:
        return UnorderedSet(frozenset(self.all(codes)), SETS, self._attempt)

    def _dict(self, forgets: int, maker: State, keys: State, values: State) -> Any:
        number = len(self._made) - 1
        kind, factory = self.all(maker)
        held = kind(factory) if kind is defaultdict else kind()
        # A real Counter would read through a stand-in that is taken from it.
        stands_in = forgets and (len(keys) > 1 or kind is Counter)
        mapping = self._made[number] = UnorderedDict(held, DICTS, self._attempt) if stands_in else held
        for key, value in zip(self.all(keys), self.all(values), strict=True):
            held[key] = value
        return mapping

    def _object(self, kind: int, names: State, values: State) -> Any:
        maker: Any = self._value_of(kind)
        is_error = issubclass(maker, BaseException)
        base: Any = BaseException if is_error else object
        made = self._note(SimpleNamespace() if maker is SimpleNamespace else base.__new__(maker))
        for name, value in zip(self.all(names), self.all(values), strict=True):
            if hasattr(made, "__dict__") and not hasattr(maker, "__slots__") and not is_error:
                made.__dict__[name] = value
            else:
                object.__setattr__(made, name, value)
        return made

    def _function(self, code: int, module: int, parts: State) -> Any:
        cells = tuple(CellType() for _ in parts[3:])
        function = self._note(FunctionType(self._value_of(code), vars(self._value_of(module)), closure=cells))
        function.__defaults__, function.__kwdefaults__, held, *contents = self.all(parts)
        vars(function).update(held or {})
        for cell, content in zip(cells, contents, strict=True):
            cell.cell_contents = content
        return function

    def _call(self, call: State, *state: Any) -> Any:
        if self._is_method_of_a_new_object(call):
            number = len(self._made) - 1
            self._methods[number] = self._value_of(call[1])
            self._one(call[2])  # The object may hold this very method.
            return self._made_before(number)
        function, *arguments = self.all(call)
        made = function(*arguments)
        for each in self.all(state):
            if each is not None:
                made.__setstate__(each)
        return made

    def _is_method_of_a_new_object(self, call: State) -> bool:
        if type(call[0]) is not int or self._value_of(call[0]) is not MethodType:
            return False
        return type(call[1]) is int and type(call[2]) is tuple and call[2][:1] == (OBJECT,)

    def _array(self, parts: State) -> Any:
        dtype, shape, content = self.all(parts)
        return np.frombuffer(content, dtype).reshape(shape).copy()


_MAKERS: dict[Any, Any] = {
    LIST: _Thawer._list,
    BAG: _Thawer._bag,
    SUMMED: _Thawer._summed,
    DEQUE: _Thawer._deque,
    UNREAD: _Thawer._unread_list,
    UNREAD_SLICE: _Thawer._unread_slice,
    UNREAD_DEQUE: _Thawer._unread_deque,
    FROZENSET: _Thawer._frozenset,
    PILE: _Thawer._pile,
    SET: _Thawer._set,
    DICT: _Thawer._dict,
    OBJECT: _Thawer._object,
    FUNCTION: _Thawer._function,
    CALL: _Thawer._call,
    ARRAY: _Thawer._array,
}
