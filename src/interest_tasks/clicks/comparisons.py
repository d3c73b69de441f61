"""Whether one model's held-out predictions are better than another's by more than chance."""

from interest_tasks.clicks.artifacts import Comparison
from interest_tasks.clicks.models import measures
from interest_tasks.storage import database
from interest_tasks.storage.database import Connection


def compare(con: Connection, files: dict[str, str], first: str, second: str) -> Comparison:
    """`files` has each model's predictions."""
    gaps = database.query(
        con, "clicks/evaluate/loss_gaps", predictions=[files[first], files[second]], first=first
    )
    return measures.compare(first, second, **gaps.fetchnumpy())
