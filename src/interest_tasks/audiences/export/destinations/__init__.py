"""One adapter for each type of destination. interface.py says what they must do."""

from interest_tasks.audiences.export.destinations.ad_manager import AdManager
from interest_tasks.audiences.export.destinations.folders import CustomerMatch, Folders
from interest_tasks.audiences.export.destinations.interface import Adapter
from interest_tasks.audiences.export.destinations.postgres import Postgres
from interest_tasks.audiences.export.destinations.redis import Redis

ADAPTERS: dict[str, type[Adapter]] = {
    "files": Folders,
    "ad_manager": AdManager,
    "customer_match": CustomerMatch,
    "postgres": Postgres,
    "redis": Redis,
}
