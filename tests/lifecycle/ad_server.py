"""Whoever loads the exports: it applies each numbered delivery once, in order."""

import csv
from collections import defaultdict


def users_in(path):
    with path.open(encoding="utf-8") as file:
        return {row["user_id"] for row in csv.DictReader(file)}


class AdServer:
    def __init__(self):
        self.targeted = defaultdict(set)
        self.applied = defaultdict(dict)

    def collect(self, exports):
        for added in sorted(exports.glob("*/*-add.csv")):
            segment, number = added.parent.name, int(added.name[:6])
            delivery = users_in(added), users_in(added.with_name(f"{number:06d}-remove.csv"))
            if number in self.applied[segment]:
                assert self.applied[segment][number] == delivery, f"{added} has other contents now"
                continue
            assert number == max(self.applied[segment], default=0) + 1, f"{added} is out of turn"
            self.applied[segment][number] = delivery
            self.targeted[segment] = self.targeted[segment] - delivery[1] | delivery[0]
