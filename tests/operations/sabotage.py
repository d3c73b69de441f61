"""Runs `interest-tasks run`, and interferes at a chosen change to the files.

    sabotage.py WORKSPACE record|kill|fill [STAGE N]

A stage is a kind of path, such as `corpora/pairs`, so a new stage is covered without being named here.
"""

import errno
import json
import os
import re
import signal
import sys
from collections import Counter
from pathlib import Path

from interest_tasks.cli import main

workspace, action, *target = sys.argv[1:]
site = f"{Path(workspace).parent}/"
changes = Counter()
full = False


def stage_of(path):
    parts = path.removeprefix(site).removeprefix(f"{Path(workspace).name}/").removesuffix(".json").split("/")
    words = [part for part in parts if re.fullmatch("[a-z_]+", part) and part not in ("data", "manifests")]
    return "/".join(words[:2])


def interfere(event, arguments):
    global full
    if event not in ("os.rename", "os.link", "shutil.rmtree"):
        return
    path = str(arguments[0 if event == "shutil.rmtree" else 1])
    if not path.startswith(site) or not (stage := stage_of(path)):
        return
    changes[stage] += 1
    hit = target == [stage, str(changes[stage])]
    if hit and action == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    full = full or hit
    if full and event != "shutil.rmtree":
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)


sys.addaudithook(interfere)
sys.argv = ["interest-tasks", "run", "-w", workspace]
try:
    main()
finally:
    if action == "record":
        Path(site, "changes.json").write_text(json.dumps(changes))
