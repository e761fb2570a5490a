"""Conditions on nodes, against what Python does with each sample's own number."""

import functools

import numpy as np
import pytest

import feedline as fl
from feedline.compat.dali import fn, pipeline_def
from feedline.compat.dali.pipeline import do_not_convert

NUMBERS = np.arange(-3, 9, dtype=np.int32)
last_seen = None


def chain(x):
    if x < 0:
        y = -x
    elif x == 0:
        y = 100
    else:
        y = x
        if x > 4:
            y += 10
    return y


def early_returns(x):
    if x < 0:
        return x * 2, 1
    y = x + 1
    if y > 3:
        if y > 6:
            return y, 2
        return -y, 3
    return 0, 4


def short_circuits(x):
    return 12 // x if x > 0 and 12 // x > 2 else (1 if not x or x < -2 else x)


def containers(x):
    found, pair = {"a": x}, [x, x]
    if x > 2:
        found["a"], pair = x * 3, [x + 1, x]
    return found["a"] + pair[0] * pair[1]


def loops(x):
    for step in range(5):
        if step == 1:
            continue
        if step == 4:
            break
        if x > step:
            x = x - 1
    return x


def closures(x):
    global last_seen
    total = x

    def add(amount=2):
        nonlocal total
        if total > 3:
            total = total + amount

    add()
    last_seen = x
    if x > 1:
        last_seen = total
    return total + last_seen


class Base:
    def __call__(self, x):
        return x + 1 if x > 5 else x


class Scaler(Base):
    def __init__(self):
        self.__factor = 3

    def __call__(self, x):
        self.result = super().__call__(x)
        if x > 0:
            self.result = self.result * self.__factor
        return self.result


def calls(x):
    return Scaler()(x) + functools.partial(chain, x)() + sum([chain(x + i) for i in range(2)])


def run(function):
    @pipeline_def(batch_size=len(NUMBERS), enable_conditionals=True)
    def graph():
        return function(fn.external_source(lambda: NUMBERS))

    return graph().run()


@pytest.mark.parametrize(
    "function", [chain, early_returns, short_circuits, containers, loops, closures, calls]
)
def test_each_sample_takes_its_own_way(function):
    expected = np.reshape([function(int(x)) for x in NUMBERS], (len(NUMBERS), -1))
    assert np.stack([own.as_array() for own in run(function)], 1).tolist() == expected.tolist()


def test_a_branch_may_span_stages():
    def graph(x):
        early = fn.random.uniform(values=[5.0])
        if x > 0:
            early = early + fn.pad(fn.stack(x), shape=[2])[0]
        late = fn.pad(fn.stack(x))[0]
        return early if late < 4 else early * 2

    assert run(graph)[0].as_array().tolist() == [5, 5, 5, 5, 6, 7, 8, 18, 20, 22, 24, 26]


def one_branch(x):
    if x > 0:
        y = x
    return y + 1


def two_types(x):
    return x if x > 0 else x / 2


def leak(x):
    seen = []
    if x > 0:
        seen.append(x + 1)
    return seen[0]


def jump(x):
    for _ in range(2):
        if x > 0:
            break
    return x


@do_not_convert
def left_alone(x):
    return x if x > 0 else -x


def batch_in_branch(x):
    return fn.pad(x) if x > 0 else x


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (one_branch, "y has a value in only one branch"),
        (two_types, r"one branch gives float32 \(\), and another int32"),
        (leak, "used outside the branch"),
        (jump, "no break or continue"),
        (batch_in_branch, "pad works on a whole batch"),
        (left_alone, "neither true nor false"),
    ],
)
def test_what_cannot_be_merged_is_an_error(function, message):
    with pytest.raises(fl.OptionError, match=message):
        run(function)
