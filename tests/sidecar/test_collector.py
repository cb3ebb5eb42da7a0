"""In a process of its own, since it changes how Python collects."""

import subprocess
import sys

STORY = """
import gc, sys, weakref
from callboard.server.collector import Collector

class Knot:
    def __init__(self):
        self.loop = self

def old_garbage():
    knot = Knot()
    gc.collect(1)
    return weakref.ref(knot)

def grow_to(factor):
    kept.extend([] for _ in range(int(blocks * factor) - sys.getallocatedblocks()))

def is_collected(is_typing):
    collector.collect_if_due(is_typing=is_typing)
    return garbage() is None

collector, blocks, kept = Collector(), sys.getallocatedblocks(), []
garbage = old_garbage()
assert not is_collected(False), "with no growth"
grow_to(1.5)
assert not is_collected(True), "while someone types"
assert is_collected(False)

garbage, blocks = old_garbage(), sys.getallocatedblocks()
grow_to(2.1)
assert is_collected(True), "when it is overdue"
"""


def test_old_garbage_goes_after_growth_and_gives_way_to_typing_for_a_while():
    subprocess.run([sys.executable, "-c", STORY], check=True)
