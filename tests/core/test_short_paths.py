"""What saves time must change no result."""

import os
from itertools import permutations

from sameplace.core.events import Source
from sameplace.core.ids import ID_BYTES, new_id
from sameplace.core.matching.comparison import compare
from sameplace.core.matching.leaders import new_leader
from sameplace.core.matching.scorer import is_vetoed
from sameplace.core.settings import Settings
from sameplace.engine.reading.address_reader import AddressReader

LINES = [
    ("12 High Street, Marlow SL7 1AW", "GB"),
    ("12 High Street, Marlow", "GB"),
    ("12 Hihg Street, Harlow SL7 1AW", "GB"),
    ("12 High Street, Harlow", "GB"),
    ("12 High Street, Marlow EH1 1YZ", "GB"),
    ("14 High Street, Marlow", "GB"),
    ("Rose Cottage, High Street, Marlow SL7 1AW", "GB"),
    ("Rose Cottage, Mill Lane, Marlow SL7 1AW", "GB"),
    ("Ivy Cottage, High Street, Marlow SL7 1AW", "GB"),
    ("12 High Street, Marlow", "US"),
]


def test_a_comparison_stops_only_at_a_veto_that_would_stand():
    readings = AddressReader(Settings())([Source(*line) for line in LINES])
    stopped = 0
    for a, b in permutations([reading.place for reading in readings], 2):
        whole, short = (compare(a, new_leader(b, ""), stop) for stop in (False, True))
        assert short == whole or (is_vetoed(short) and is_vetoed(whole))
        stopped += short != whole
    assert stopped > 20


def test_a_forked_process_gives_other_ids_than_its_parent():
    new_id()
    read, write = os.pipe()
    if not (child := os.fork()):
        os.write(write, new_id())
        os._exit(0)
    os.waitpid(child, 0)
    theirs = os.read(read, ID_BYTES)
    os.close(read)
    os.close(write)
    ours = {new_id() for _ in range(1000)}
    assert len(theirs) == ID_BYTES
    assert len(ours) == 1000
    assert theirs not in ours
