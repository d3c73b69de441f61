"""One line of progress on a terminal, in place of the log's line for every file, day and shard."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def progress() -> Iterator[None]:
    """Warnings are still printed. Anywhere but on a terminal the whole log is, as a scheduler wants it."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
    from rich.table import Column

    latest = TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1))
    line = Progress(
        SpinnerColumn(),
        TimeElapsedColumn(),
        latest,
        console=Console(stderr=True),
        transient=True,
        expand=True,
    )
    task = line.add_task("Looking for new files", total=None)

    class Show(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.levelno > logging.INFO:
                line.console.out(self.format(record), highlight=False)
            else:
                line.update(task, description=record.getMessage().strip().partition("\n")[0])

    log = logging.getLogger("interest_tasks")
    usual, log.handlers = log.handlers, [Show()]
    try:
        with line:
            yield
    finally:
        log.handlers = usual
