"""What users wait for at the command line, start-up included, on a simulated log. Prints a Markdown table."""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time

COMMANDS = {
    "`--help`": "--help",
    "`init`": "init w --searches log/searches.csv --impressions log/impressions.csv --ads log/ads.csv",
    "`run`, with numba's first compile": "run",
    "`run` with nothing new": "run",
    "`status`": "status",
    "`sql`": "sql 'SELECT count(*) FROM profiles'",
    "`audience`, exported": "audience 'golf OR hunting OR fishing' --export members.csv",
    "`labels add`, published": "labels add anglers fishing rod",
    "`clicks train`": "clicks train",
    "`clicks predict`": "clicks predict",
    "`forget`, one user": "forget --file one.csv",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenario", default="demo")
    scenario = parser.parse_args().scenario
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"INTEREST_TASKS_WORKSPACE": "w", "NUMBA_CACHE_DIR": f"{folder}/numba"}

        def seconds(command: str) -> float:
            start = time.perf_counter()
            arguments = [sys.executable, "-m", "interest_tasks", *shlex.split(command)]
            subprocess.run(arguments, cwd=folder, env=environment, check=True, capture_output=True)
            return time.perf_counter() - start

        seconds(f"simulate log --scenario {scenario} --seed 7")
        print("| Command | Seconds |\n|---|---|")
        for name, command in COMMANDS.items():
            if command.startswith("forget"):
                subprocess.run("head -n 2 members.csv > one.csv", shell=True, cwd=folder, check=True)
            print(f"| {name} | {seconds(command):.1f} |", flush=True)


if __name__ == "__main__":
    main()
