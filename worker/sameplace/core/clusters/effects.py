"""What each kind of decision does to redirects and to the review list, when it is made and when it is replayed.

Its records are not touched here: each has an answer of its own.
"""

from sameplace.core.clusters import review
from sameplace.core.clusters.membership import Clusters
from sameplace.core.clusters.merges import redirect
from sameplace.core.clusters.unmerging import detach, unmerge
from sameplace.core.storage.rows import Decision


def carry_out(clusters: Clusters, decision: Decision) -> None:
    tx, first, second = clusters.tx, decision.first, decision.second
    match decision.kind:
        case "merge":
            redirect(clusters, first, second)
        case "split" | "keep_apart":
            review.keep_apart(tx, first, second)
        case "move":
            redirect(clusters, decision.leader, second)
            review.keep_apart(tx, first, decision.leader)  # or the moved text would make the two look like twins
        case "unmerge":
            unmerge(clusters, decision)
        case "undo_split":
            redirect(clusters, first, second)
        case "undo_move":
            detach(clusters, decision.leader)
            redirect(clusters, decision.leader, second)
    if decision.undoes and (undone := tx.decisions[decision.undoes]):
        if undone.kind in ("split", "move", "keep_apart"):
            review.stop_keeping_apart(tx, undone.first, undone.leader or undone.second)
        review.list_again(tx, undone.pairs)
