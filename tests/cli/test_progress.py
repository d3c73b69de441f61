import io
import logging

import pytest

from interest_tasks.cli.progress import progress

log = logging.getLogger("interest_tasks")


@pytest.mark.parametrize("terminal", [True, False])
def test_only_a_terminal_is_spared_a_line_for_every_day_and_it_still_gets_warnings(
    terminal, monkeypatch, caplog
):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr("sys.stderr", screen)
    monkeypatch.setattr(log, "handlers", [logging.StreamHandler(screen)])
    caplog.set_level(logging.INFO, "interest_tasks")
    with progress():
        for day in range(100):
            log.info("Read day %d", day)
        log.warning("[bold]Most rows are robots'")
    log.info("Afterwards")
    shown = screen.getvalue()
    assert "[bold]Most rows are robots'\n" in shown
    assert shown.endswith("Afterwards\n")
    assert (shown.count("Read day") == 100) != terminal
