import pickle
from copy import deepcopy

from sameplace.core.matching.levels import Level
from sameplace.core.matching.spelling import Spelling


def test_members_keep_their_order_name_and_identity():
    assert [level.rank for level in Level] == list(range(len(Level.__members__)))
    assert Level.__members__["SAME_TOWN"] is Level.SAME_TOWN and Level.SAME_TOWN.name == "SAME_TOWN"
    assert max(Spelling.TYPO, Spelling.SLIP) is Spelling.TYPO and Spelling.TYPO.name == "TYPO"
    for member in (Level.SAME_TOWN, Spelling.TYPO):
        assert pickle.loads(pickle.dumps(member)) is deepcopy(member) is member
