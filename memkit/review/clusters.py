"""Groups of a bounded size, from pairs of near texts."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass

from memkit.language.neighbours import Pair

MOST_PASSAGES = 25
CORE = 20
"""Clusters stop here, which leaves room for passages whose near neighbour fell into another."""
_MOST_LOGS = 3
_LINKED = 0.04
_FOR_PAIRS = 0.5


@dataclass(slots=True)
class Group:
    """Texts by their numbers. A text counts once for each of its copies."""

    texts: list[int]
    size: int
    project: str
    logs: int = 0
    name: str = ""

    def fits(self, other: "Group", most: int) -> bool:
        is_one_project = self.project == other.project or not (self.project and other.project)
        return is_one_project and self.size + other.size <= most

    def take(self, other: "Group") -> None:
        self.texts += other.texts
        self.size += other.size
        self.logs += other.logs
        self.project = self.project or other.project


def clusters_of(groups: list[Group], pairs: list[Pair]) -> list[Group]:
    """Cluster groups by average linkage, in which two texts that are not neighbours count as unlike."""
    links: list[dict[int, float]] = [{} for _ in groups]
    for score, a, b in pairs:
        links[a][b] = links[b][a] = score
    queue = [(-score, a, b) for score, a, b in pairs]
    heapq.heapify(queue)
    while queue:
        promised, a, b = heapq.heappop(queue)
        if b not in links[a] or not groups[a].fits(groups[b], CORE):
            continue
        score = links[a][b] / (len(groups[a].texts) * len(groups[b].texts))
        if score < -promised:
            if score >= _LINKED:
                heapq.heappush(queue, (-score, a, b))
            continue
        groups[a].take(groups[b])
        groups[b].texts = []
        for other, weight in links[b].items():
            del links[other][b]
            if other != a:
                links[a][other] = links[other][a] = total = links[a].get(other, 0) + weight
                score = total / (len(groups[a].texts) * len(groups[other].texts))
                if score >= _LINKED:
                    heapq.heappush(queue, (-score, a, other))
        links[b] = {}
    return [group for group in groups if group.texts]


def widened(
    clusters: list[Group], singles: list[Group], named: Iterable[Group], pairs: list[Pair], is_log: list[bool]
) -> list[Group]:
    """Add groups by name, and join near pairs that clustering parted.

    Each passage may have one more place, on average. Names get some of those, and parted pairs the rest.
    """
    own = {n: cluster for cluster in clusters for n in cluster.texts}
    groups = [cluster for cluster in clusters if cluster.size > 1]
    places = {n: {id(group)} for group in groups for n in group.texts}
    spare = sum(group.size - group.logs for group in groups)

    def are_together(texts: Iterable[int]) -> bool:
        return bool(set.intersection(*(places.get(n, set()) for n in texts)))

    def place(group: Group, texts: Iterable[int]) -> int:
        """Note the texts as being in a group, and return what that costs. A first place costs nothing."""
        cost = sum(singles[n].size for n in texts if n in places)
        for n in texts:
            places.setdefault(n, set()).add(id(group))
        return cost

    kept_for_pairs = spare * _FOR_PAIRS
    for group in named:
        cost = sum(singles[n].size for n in group.texts if n in places)
        if spare - cost >= kept_for_pairs and not are_together(group.texts):
            spare -= place(group, group.texts)
            groups.append(group)
    for _, a, b in sorted(pairs, reverse=True):
        for guest, host in sorted([(a, b), (b, a)], key=lambda move: own[move[1]].size):
            group = own[host]
            single = singles[guest]
            has_room = group.fits(single, MOST_PASSAGES) and group.logs + single.logs <= _MOST_LOGS
            if has_room and not is_log[host] and spare >= single.size + 1 and not are_together((a, b)):
                if group.size == 1:
                    groups.append(group)
                    spare -= place(group, [host])
                group.take(single)
                spare -= place(group, [guest])
    return groups
