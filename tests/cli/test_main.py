import os
import subprocess
import sys

import pytest

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def command(folder, variables, *arguments):
    program = [sys.executable, "-m", "interest_tasks", *arguments]
    done = subprocess.run(program, cwd=folder, env=os.environ | variables, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


@pytest.mark.slow
def test_an_ascii_locale_takes_any_text_in_arguments_file_names_and_output(tmp_path):
    (tmp_path / "büro.csv").write_bytes("user_id,ts,query\nu1,2026-03-14 09:00:00,crêpe 鍋\n".encode())
    command(tmp_path, ASCII, "init", "größe", "--searches", "büro.csv")
    command(tmp_path, ASCII, "ingest", "-w", "größe")
    statement = "SELECT query FROM searches WHERE query LIKE '%鍋'"
    assert "crêpe 鍋" in command(tmp_path, ASCII, "sql", statement, "-w", "größe")
    assert "cr\\xeape" in command(tmp_path, {"PYTHONIOENCODING": "ascii"}, "sql", statement, "-w", "größe")
