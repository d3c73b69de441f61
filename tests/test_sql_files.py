import re

from interest_tasks.resources import ROOT


def test_every_sql_file_is_named_by_a_test():
    """In full, or by its last part alone where the test or its conftest fills that into the folder's name."""
    tests = []
    for path in (ROOT / "tests").rglob("test_*.py"):
        tests.append("".join(file.read_text("utf-8") for file in (path, *path.parent.glob("conftest.py"))))
    unnamed = []
    for file in sorted((ROOT / "sql").rglob("*.sql")):
        folder, name = file.parent.relative_to(ROOT / "sql").as_posix(), file.stem
        in_full = re.compile(rf"\b{folder}/{name}\b")
        if not any(
            in_full.search(text) or (f"{folder}/{{" in text and f'"{name}"' in text) for text in tests
        ):
            unnamed.append(f"{folder}/{name}")
    assert unnamed == []
