"""Brings a cluster's shards level with its head. Any process may do it, and several may at once.

- A shard that lacks a commit whose rows the head still has is given them. Its committer was slow, or died.
- Otherwise a node has lost writes. The head steps back to the last commit that all have, which is a cut, and ends the
  epoch. The shards undo what came after. The store is then as one Redis would be after a rollback, and recovers so.

Each step holds only if its shard is still where it was seen, and the head alone says which commits count.
"""

from collections.abc import Sequence

from sameplace.core.errors import ShardLost, StoreUnavailable
from sameplace.stores.redis.commit_log import CommitLog, Entry, LogState
from sameplace.stores.redis.scripts import Script, pack
from sameplace.stores.redis.servers import Servers
from sameplace.stores.redis.shard import Behind, Outdated, Part, Shard

_KEYS_A_SCRIPT = 1000

# The head has taken the commit, so a full node must too.
_APPLY = Script("rows", "chain", "apply", flags="allow-oom")
_UNDO = Script("chain", "undo", flags="no-writes")
_FORGET = Script("chain", "forget", flags="allow-oom")
_EMPTY = Script("empty", flags="allow-oom")


class Leveller:
    def __init__(self, servers: Servers, log: CommitLog, shards: Sequence[Shard]) -> None:
        self._servers, self._log, self._shards = servers, log, shards

    def apply(self, parts: Sequence[Part], entry: Entry) -> list[Part]:
        """Return the parts whose shards are not ready for it."""
        return self._write([(part, (entry.previous, entry.commit, entry.settled)) for part in parts])

    def level(self) -> list[str]:
        """Return the head's chain, all of which every shard now has."""
        while True:
            # The shards first: a commit that they have and the head then lacks is gone for good.
            seen, state = self._survey(), self._log.state()
            if old := [shard for shard, (_, origin) in seen.items() if int(origin) < int(state.origin)]:
                for shard in old:
                    self._empty_shard(shard, state.origin)
            elif self._mend({shard: commit for shard, (commit, _) in seen.items()}, state):
                return state.chain

    def empty(self) -> None:
        origin = self._log.state().origin
        try:
            self.level()
        except ShardLost:
            self._log.empty(origin)
            self.level()

    def forget_before(self, commit: str) -> None:
        chain = self.level()  # a loss that nobody has met yet needs the undo
        if int(commit) < int(chain[0]):  # another purge has gone further
            commit = chain[0]
        elif commit not in chain:
            raise StoreUnavailable("a node of the Redis Cluster has lost writes during the purge")
        self._servers.run([(shard.prefix, _FORGET(shard.keys, commit)) for shard in (*self._shards, self._log.shard)])
        self._log.forget_written()

    def _mend(self, latest: dict[Shard, str], state: LogState) -> bool:
        """One round. Return whether it got to the end."""
        chain = state.chain
        index = {commit: i for i, commit in enumerate(chain)}
        astray = self._chains([shard for shard, commit in latest.items() if commit not in index])
        # Where each shard's chain leaves the head's.
        forks = {
            shard: max(index.get(one, -1) for one in astray.get(shard, [commit])) for shard, commit in latest.items()
        }
        lost = {
            shard: fork
            for shard, fork in forks.items()
            if fork < max(0, len(chain) - 1 - state.unsettled)
            or (shard in astray and chain[fork + 1 : fork + 2] != [state.cut])
        }
        if lost:
            self._cut(latest, forks, lost, state)
            return False
        if not self._step_back({shard: own[own.index(chain[forks[shard]]) :] for shard, own in astray.items()}):
            return False
        for i in range(min(forks.values()) + 1, len(chain)):
            if (rows := self._log.rows_of(chain[i])) is None:
                return False
            packed = dict(zip(self._shards, rows or [pack([])] * len(forks), strict=True))
            parts = [Part.unpacked(shard, packed[shard]) for shard, fork in forks.items() if fork < i]
            if self.apply(parts, Entry(chain[i], chain[i - 1], "0")):
                return False
        if state.unsettled:
            self._log.settle(chain[-1])
        return True

    def _cut(self, latest: dict[Shard, str], forks: dict[Shard, int], lost: dict[Shard, int], state: LogState) -> None:
        shard = min(lost, key=lost.__getitem__)
        back_to = state.chain[lost[shard]] if lost[shard] >= 0 else None
        ahead = self._chains([other for other, fork in forks.items() if fork > lost[shard]])
        if self._survey()[shard][0] != latest[shard]:  # it was only on its way
            return
        # A node that is empty may just have been started in the wrong folder, so the others keep what they have.
        if back_to is None or back_to == state.origin or any(back_to not in chain for chain in ahead.values()):
            if self._log.state().chain[-1] != state.chain[-1]:
                return
            raise ShardLost(
                "a node of the Redis Cluster has lost more than the others can undo: start it from its latest files, "
                "or delete the store's keys on every primary and restore it. A worker that is running does that "
                "itself if its output topic is whole"
            )
        self._log.cut(state.chain[-1], back_to)

    def _step_back(self, chains: dict[Shard, list[str]]) -> bool:
        """Each shard from the last of its commits to the first."""
        while chains := {shard: chain for shard, chain in chains.items() if len(chain) > 1}:
            undos = self._servers.run([(shard.prefix, _UNDO(shard.keys, own[-1])) for shard, own in chains.items()])
            if not all(undos):
                return False
            parts = map(Part.unpacked, chains, undos)
            if self._write([(part, (chains[part.shard].pop(), "")) for part in parts]):
                return False
        return True

    def _write(self, steps: list[tuple[Part, tuple[str, ...]]]) -> list[Part]:
        behind = []
        while steps:
            replies = self._servers.run(
                [(one.shard.prefix, one.command(_APPLY, *ids, more_keys=[_no_key(one.shard)])) for one, ids in steps]
            )
            outdated = []
            for (part, ids), reply in zip(steps, replies, strict=True):
                try:
                    rows = dict(part.shard.result(reply))
                    part.shard.rows.update(zip(map(bytes.decode, rows), rows.values(), strict=True))
                except Outdated:
                    outdated.append((part, ids))
                except Behind:
                    behind.append(part)
            steps = outdated
        return behind

    def _survey(self) -> dict[Shard, tuple[str, str]]:
        """Each shard's latest commit, and its origin."""
        replies = self._servers.run(
            [(one.prefix, ("HMGET", one.head_key, "commits", "origin")) for one in self._shards]
        )
        return {
            shard: ((commit or b"0").decode(), (origin or b"0").decode())
            for shard, (commit, origin) in zip(self._shards, replies, strict=True)
        }

    def _chains(self, shards: Sequence[Shard]) -> dict[Shard, list[str]]:
        replies = self._servers.run([(shard.prefix, ("LRANGE", shard.chain_key, 0, -1)) for shard in shards])
        return {shard: [one.decode() for one in chain] or [""] for shard, chain in zip(shards, replies, strict=True)}

    def _empty_shard(self, shard: Shard, origin: str) -> None:
        def delete(keys: Sequence[bytes], *last: str) -> bool:
            command = _EMPTY([*shard.keys, _no_key(shard), *keys], origin, *last)
            return bool(self._servers.run_one(shard.prefix, command))

        scanned = None
        # From the first on it takes no commit. A scan misses the keys that leave for another node meanwhile.
        while delete([]) and (node := self._servers.node_of(shard.prefix)).address != scanned:
            with node.errors():
                keys, scanned = list(node.client.scan_iter(f"{shard.prefix}*", count=10_000)), node.address
            for start in range(0, len(keys), _KEYS_A_SCRIPT):
                delete(keys[start : start + _KEYS_A_SCRIPT])
        delete([], "last")


def _no_key(shard: Shard) -> str:
    """A key that never exists, so that a script which names it waits while its slot is being moved.

    Otherwise Redis would start the script, and stop it midway at a key that it has emptied and uses again.
    """
    return f"{shard.prefix}none"
