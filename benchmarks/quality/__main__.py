"""python -m benchmarks.quality [--real FOLDER] [--seeds 101 102]

FOLDER holds `searches.csv.gz` with user_id, ts and query: a real log of heavy users.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.quality import real, simulated


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--real", type=Path)
    parser.add_argument("--seeds", type=int, nargs="*", default=[101, 102])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.real:
            real.compare(options.real.resolve() / "searches.csv.gz", Path(scratch))
        for seed in options.seeds:
            simulated.compare(seed, Path(scratch, str(seed)))


main()
