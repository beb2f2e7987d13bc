"""Each method and operator of each stand-in does what the real type does in every true order, or signals."""

import bisect
import copy
import heapq
import itertools
import json
import math
import pickle
import statistics
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress

import pytest

from dicesim.own_game.states.attempt import Attempt, Plan, Signal
from dicesim.own_game.states.lazy_dice import LazyDice
from dicesim.own_game.states.values.constants import Constants
from dicesim.own_game.states.values.stand_ins import is_stand_in
from dicesim.own_game.states.values.states import States
from dicesim.own_game.states.values.summed import SummedList
from dicesim.own_game.states.values.unordered import Unordered, UnorderedDict, UnorderedList, UnorderedSet
from dicesim.own_game.states.values.unread import Pile, Place, Unread, UnreadDeque, UnreadList

CLASS_MACHINERY = """class class_getitem delattr dict dir doc firstlineno getattribute getstate init
    init_subclass module new setattr sizeof static_attributes subclasshook weakref annotate_func
    annotations_cache annotations"""
ITEMS = ["1", "2", "9", "-1", "'a'", "[7]"]
CONTAINERS = [
    *(
        "[1, 2, 9]",
        "[9, 2, 1]",
        "[]",
        "(1, 5)",
        "{1, 2, 9}",
        "{1}",
        "frozenset([1, 9, 17])",
        "[(1, 4), (1, 5)]",
    ),
    *("{1: 3, 5: 1}", "Counter([1, 1, 5])", "OrderedDict({9: 1, 1: 2})", "deque([1, 2, 9])", "{1: 3}.keys()"),
    *("x", "y", "2"),
]
SLICES = ["slice(1, None)", "slice(None, None, -1)", "slice(0, 1)"]
OPERATORS = {"add": "+", "sub": "-", "mul": "*", "or": "|", "and": "&", "xor": "^"}
COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
NO_ARGUMENTS = "clear copy elements items keys popitem popleft reverse total values"
ONE_ITEM = "add append appendleft count discard remove rotate __missing__"
ONE_CONTAINER = """difference difference_update extend extendleft fromkeys intersection intersection_update
    isdisjoint issubset issuperset subtract symmetric_difference symmetric_difference_update union update"""


def each(template, values):
    return [template.replace("@", value) for value in values]


CASES = {
    **{name: [f"r = x.{name}()"] for name in NO_ARGUMENTS.split()},
    **{name: each(f"r = x.{name}(@)", [*ITEMS, "y"]) for name in ONE_ITEM.split()},
    **{name: each(f"r = x.{name}(@)", [*CONTAINERS, "", "[1], y"]) for name in ONE_CONTAINER.split()},
    **{
        name: each(f"r = x.{name}(@)", [*ITEMS, "", "0, y", "9, 1"])
        for name in ("get", "index", "insert", "pop")
    },
    **{f"__{name}__": each(f"r = x {sign} @", CONTAINERS) for name, sign in OPERATORS.items()},
    **{f"__i{name}__": each(f"r = x; r {sign}= @", CONTAINERS) for name, sign in OPERATORS.items()},
    **{
        f"__r{name}__": each(f"r = @ {sign} x", CONTAINERS) + each(f"z = r = @; r {sign}= x", CONTAINERS)
        for name, sign in OPERATORS.items()
    },
    **{f"__{name}__": each(f"r = x {sign} @, @ {sign} x", CONTAINERS) for name, sign in COMPARISONS.items()},
    **{name: [f"r = x.{name}"] for name in ("maxlen", "mapping")},
    "default_factory": ["r = x.default_factory", "x.default_factory = list; r = x[77]"],
    "setdefault": each("r = x.setdefault(@, y)", ITEMS),
    "most_common": each("r = x.most_common(@)", ["", "1"]),
    "sort": each("r = x.sort(@)", ["", "reverse=True", "key=bool"]),
    "__getitem__": each("r = x[@]", [*ITEMS, "0", *SLICES]),
    "__setitem__": each("x[@] = y", [*ITEMS, "0", *SLICES])
    + each("if isinstance(x, list): x[@] = x", SLICES),
    "__delitem__": each("del x[@]", [*ITEMS, "0", *SLICES]),
    "__contains__": each("r = @ in x", [*ITEMS, "(1, 1)"]),
    "__iter__": ["r = iter(x)", "r = [*x]", "a, *r = x"],
    "__reversed__": ["r = reversed(x)"],
    "__len__": ["r = len(x), bool(x)"],
    "__hash__": ["r = hash(x) == hash(x)"],
    "__repr__": ["r = repr(x)"],
    "__str__": ["r = str(x)"],
    "__format__": ["r = f'{x}'", "r = f'{x:>9}'"],
    "__copy__": ["r = copy.copy(x)", "r = copy.deepcopy([x, x]); r = r[0], r[0] is r[1]"],
    "__reduce__": ["r = x.__reduce__() and 1"],
    "__reduce_ex__": ["r = pickle.loads(pickle.dumps(x))"],
    "__pos__": ["r = +x"],
    "__neg__": ["r = -x"],
}
BUILDERS = """list tuple set frozenset dict Counter OrderedDict deque sorted sum min max any all enumerate zip
    bytes dict.fromkeys itertools.chain math.prod statistics.median"""
AS_AN_ARGUMENT = [
    *each("r = @(x)", BUILDERS.split()),
    *each("r = isinstance(x, @)", ["list", "dict", "set", "frozenset", "Counter", "deque"]),
    *each("z = [1, 9]; r = @", ["z.extend(x)", "z.append(x)", "z.count(x)", "x in z"]),
    *each("z = deque([1], 3); r = z.@(x)", ["extend", "extendleft"]),
    *each("z = {1, 5}; r = z.@(x)", [name for name in ONE_CONTAINER.split() if hasattr(set, name)]),
    *each("z = Counter([1, 5]); r = z.@(x)", ["update", "subtract"]),
    "z = {1: 0}; z.update(x)",
    "z = [0, 0]; z[1:] = x",
    "r = {**x}",
    "r = '-'.join(map(str, x))",
    "r = '%s' % (x,)",
    "r = heapq.nlargest(2, x)",
    "isinstance(x, list | deque) and bisect.insort(x, 3)",
    "match x:\n case [first, *_]: r = first\n case {1: one}: r = one\n case _: r = None",
]
ONLY_FOR_REAL_TYPES = ["heapq.heapify(x)", "r = json.dumps(x)", "list.append(x, 1)", "r = dict.get(x, 1)"]
"""These raise a TypeError, at which the solver starts again with fewer stand-ins."""
MODULES = {each.__name__: each for each in (bisect, copy, heapq, itertools, json, math, pickle, statistics)}
SCOPE = MODULES | {"Counter": Counter, "OrderedDict": OrderedDict, "deque": deque}


class KnownDice(LazyDice):
    """Each place holds what `truth` says."""

    def __init__(self, attempt):
        super().__init__(attempt)
        self.truth = {}

    def read(self, place):
        place.pile.counts[place.pile.items.index(self.truth[place])] -= 1
        return self.truth[place]

    def split_off(self, places):
        part = Pile.of([self.read(place) for place in places], self.attempt.constants)
        for place in places:
            place.pile = part
        return part


def new_attempt():
    return KnownDice(Attempt(Plan(), Constants(lambda _: False))).attempt


def unread(kind, make):
    def stand_in(_, order, attempt):
        pile = Pile.of(order, attempt.constants)
        places = [Place(pile) for _ in order]
        attempt.dice.truth.update(zip(places, order, strict=True))
        return kind(make(places), attempt)

    return make, stand_in


def unordered(kind, make):
    return make, lambda items, _, attempt: kind(make(items), "order", attempt)


def counts(items):
    return {item: {1: 1, 2: -2, 9: 1}.get(item, 3) for item in items}


def view(name):
    make, stand_in = unordered(UnorderedDict, counts)
    return lambda items: getattr(make(items), name)(), lambda *given: getattr(stand_in(*given), name)()


KINDS = {
    "list": unordered(UnorderedList, list),
    "set": unordered(UnorderedSet, set),
    "frozenset": unordered(UnorderedSet, frozenset),
    "dict": unordered(UnorderedDict, counts),
    "Counter": unordered(UnorderedDict, lambda items: Counter(counts(items))),
    "defaultdict": unordered(UnorderedDict, lambda items: defaultdict(int, counts(items))),
    **{name: view(name) for name in ("keys", "values", "items")},
    "shuffled list": unread(UnreadList, list),
    "shuffled deque": unread(UnreadDeque, lambda items: deque(items, 4)),
    "summed list": (list, lambda items, _, attempt: SummedList(sum(items), len(items), "here", (), attempt)),
}
CONTENTS = [[], [2], [1, 9, 2]]
OTHERS = [
    ("list", [1, True]),
    ("list", [(1, 4), (1, 5)]),
    ("set", [9, 1]),
    ("Counter", [9, 1]),
    ("shuffled list", [9, 1]),
]


def alike(ours, real):
    """Whether the real value is one of those that ours stands for."""
    if type(ours) is SummedList:
        return type(real) is list and (ours.total_so_far, ours.length) == (sum(real), len(real))
    if isinstance(ours, Iterator):
        return isinstance(real, Iterator) and alike(list(ours), list(real))
    if ours.__class__ is not type(real):
        return False
    if issubclass(type(ours), Unread):
        truth = ours.attempt.dice.truth
        return alike([truth[each] if type(each) is Place else each for each in ours.entries], list(real))
    is_unordered = issubclass(type(ours), Unordered) and ours.shortcut
    ours = ours.held if is_stand_in(ours) else ours
    if isinstance(real, str) or not hasattr(real, "__iter__"):
        return ours == real
    ours, real = (list(each.items() if isinstance(real, dict) else each) for each in (ours, real))
    if len(ours) != len(real):
        return False
    if not is_unordered:
        return all(map(alike, ours, real))
    for item in ours:
        if (at := next((at for at, other in enumerate(real) if alike(item, other)), None)) is None:
            return False
        del real[at]
    return True


def outcome(code, x, y):
    """Returns the error's type, which names hold one object, and the values."""
    scope = SCOPE | {"x": x, "y": y, "z": None, "r": None}
    try:
        exec(code, scope)  # noqa: S102
        if isinstance(scope["r"], Iterator):
            scope["r"] = ["iterator", *scope["r"]]
    except Exception as error:
        return type(error), [], []
    values = [scope[name] for name in "xyzr"]
    inner = getattr(x, "held", getattr(x, "entries", x))
    assert inner is x or values[-1] is not inner
    is_changeable = not isinstance(x, frozenset)
    return None, [is_changeable and values[-1] is each for each in values[:3] if each is not None], values


def faults(kind, case, may_refuse=False):
    code, uses_y = compile(case, "<case>", "exec"), "y" in compile(case, "<case>", "exec").co_names
    make, stand_in = KINDS[kind]
    for items, (other, other_items) in itertools.product(CONTENTS, OTHERS if uses_y else OTHERS[:1]):
        orders = itertools.product(itertools.permutations(items), itertools.permutations(other_items))
        for order, other_order in itertools.islice(orders, None, None, 1 if uses_y else 2):
            attempt = new_attempt()
            x, y = (
                stand_in(items, list(order), attempt),
                KINDS[other][1](other_items, list(other_order), attempt),
            )
            with suppress(Signal):
                ours = outcome(code, x, y)
                real = outcome(code, make(order), KINDS[other][0](other_order))
                if not uses_y:
                    ours[2][1:2] = real[2][1:2] = []
                is_refused = may_refuse and ours[0] is TypeError
                if not is_refused and not (ours[:2] == real[:2] and alike(ours[2], real[2])):
                    yield f"{case} with {order} and {other}: {ours[0]} for {real}"
                    return


def names_of(kind):
    machinery = {f"__{name}__" for name in CLASS_MACHINERY.split()}
    names = set(dir(KINDS[kind][0]([]))) - machinery
    return {name for name in names if name.endswith("__") or not name.startswith("_")}


@pytest.mark.parametrize("kind", KINDS)
def test_every_method_of_the_real_type_has_a_case(kind):
    assert names_of(kind) - CASES.keys() == set()


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_a_stand_in_acts_as_the_real_type_or_signals(kind):
    """The cases of the other types are run too, since it must lack what the real type lacks."""
    lacked = {name for name in CASES.keys() - names_of(kind) if not name.startswith("__r")}
    cases = [case for name, some in CASES.items() for case in (some[:1] if name in lacked else some)]
    assert [fault for case in cases for fault in faults(kind, case)] == []


@pytest.mark.parametrize("kind", KINDS)
def test_real_types_and_builtins_take_a_stand_in_as_the_real_type_or_signal(kind):
    assert [fault for case in AS_AN_ARGUMENT for fault in faults(kind, case)] == []
    assert [fault for case in ONLY_FOR_REAL_TYPES for fault in faults(kind, case, may_refuse=True)] == []


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in ("keys", "values", "items")])
def test_every_method_stays_bound_to_its_container_from_state_to_state(kind):
    attempt = new_attempt()
    states, items = States(attempt), KINDS[kind][1]([1, 9, 2], [1, 9, 2], attempt)
    for name in sorted(name for name in names_of(kind) if name[0] != "_"):
        if name not in ("default_factory", "fromkeys", "maxlen"):
            values = [getattr(items, name), items]
            for _ in range(2):
                values = states.thaw(states.freeze(*values))
                assert values[0].__self__ is values[1]
                assert values[0].__name__ == name


@pytest.mark.parametrize(
    ("kind", "case"),
    [
        ("list", "x.append(1); x += y; x.remove(9); r = x.count(2), 2 in x, x.copy(), [1] + x"),
        ("set", "x.add(1); x |= {4}; x.discard(9); r = x <= {1}, {1} & x"),
        ("Counter", "x[1] += 1; x.update([4]); x -= Counter([2]); r = x.total(), -x, x.keys() & {1}"),
        ("summed list", "x.append(1); x += [2, 3]; r = len(x), x.copy()"),
    ],
)
def test_what_ignores_the_order_raises_no_signal(kind, case):
    attempt = new_attempt()
    assert outcome(case, KINDS[kind][1]([1, 9, 2], [1, 9, 2], attempt), [5])[0] is None
