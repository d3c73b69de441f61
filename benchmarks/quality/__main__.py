"""python -m benchmarks.quality [--real FOLDER [--members OUT]] [--shop LOG] [--seeds 101 102]

FOLDER holds `searches.csv.gz` with user_id, ts and query: a real log of heavy users. If it also holds
`briefs.csv`, `visits.csv.gz` and `site-topics.csv`, briefs are judged by who opens a site of the topic, and the
folder OUT gets a sample of people to judge blind. LOG is a shop's searches.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.quality import real, simulated


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--real", type=Path)
    parser.add_argument("--members", type=Path)
    parser.add_argument("--shop", type=Path)
    parser.add_argument("--seeds", type=int, nargs="*", default=[101, 102])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.real and (options.real / "briefs.csv").exists():
            real.compare_topics(options.real.resolve(), Path(scratch), options.members)
            real.compare_visits(options.real.resolve(), Path(scratch))
        if options.shop:
            real.compare_shop(options.shop.resolve(), Path(scratch))
        if options.real:
            real.compare(options.real.resolve() / "searches.csv.gz", Path(scratch))
            real.compare_visitors(options.real.resolve() / "searches.csv.gz", Path(scratch))
        for seed in options.seeds:
            simulated.compare(seed, Path(scratch, str(seed)))


main()
