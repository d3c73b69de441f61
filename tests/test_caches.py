import os
import subprocess
import sys
from pathlib import Path

import pytest

WHERE = "import interest_tasks, os; print(os.environ.get('XDG_CACHE_HOME', ''))"


@pytest.fixture
def run(tmp_path):
    def python(code, home, **variables):
        kept = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "MPL", "NUMBA_"))}
        environment = kept | {"HOME": str(home), "TMPDIR": str(tmp_path), **variables}
        done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.strip()

    return python


def test_a_home_that_can_be_written_is_left_alone(run, tmp_path):
    assert run(WHERE, tmp_path) == ""
    assert list(tmp_path.iterdir()) == []


def test_numba_and_matplotlib_load_quietly_with_no_home_and_no_cache_beside_the_code(run, tmp_path):
    code = f"import interest_tasks.interests.themes.clustering, matplotlib; {WHERE}"
    folder = Path(run(code, os.devnull, NUMBA_CACHE_LOCATOR_CLASSES="UserWideCacheLocator"))
    assert (folder.parent, folder.stat().st_mode & 0o777) == (tmp_path, 0o700)
    assert {path.name for path in folder.iterdir()} == {"numba", "matplotlib"}


def test_the_folder_is_used_again_unless_others_could_write_to_it(run):
    first = run(WHERE, os.devnull)
    assert run(WHERE, os.devnull) == first
    Path(first).chmod(0o777)
    assert run(WHERE, os.devnull) != first
