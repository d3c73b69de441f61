"""The `items` stage: who opened each item, and which labels it is about. It does nothing for a log with no events."""

import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.interests import parameters
from interest_tasks.interests.artifacts import ITEMS
from interest_tasks.interests.plan import BYTES_A_SEARCH, Plan
from interest_tasks.interests.profiles.read_events import read_events
from interest_tasks.sessions.snapshot import shard_filter
from interest_tasks.storage import database, scratch
from interest_tasks.storage.artifacts import Facts
from interest_tasks.storage.database import Connection
from interest_tasks.storage.workspace import Workspace

if TYPE_CHECKING:
    from interest_tasks.interests.meaning.judge import Judge

log = logging.getLogger(__name__)

_SQL = "interests/profiles/items"
_CATALOGUE = pa.schema(
    dict.fromkeys(("item_id", "title", "category", "stand_ins"), pa.string()) | {"understood": pa.bool_()}
)


def items(ws: Workspace, plan_name: str) -> None:
    plan = Plan.open(ws, plan_name)
    if plan.log.has_events:
        ws.commit(ITEMS.at(plan.name), plan.name, _items, ws, plan)


def attach(ws: Workspace, con: Connection, plan: Plan, shard: int | None = None) -> None:
    """Show `item_labels` and `item_verdicts`, and with events also `catalogue`, `leads` and `item_days`.

    The last holds the users of one `shard`, or of all.
    """
    if plan.log.has_events:
        stored = ws.require(ITEMS.at(plan.name))
        database.view_files(ws, con, stored)
        if shard is not None:
            first, last = shard_filter(shard, plan.shards)
            days = con.read_parquet(ws.url(stored, "item_days.parquet"), hive_partitioning=False)
            days.filter(f"bucket BETWEEN {first} AND {last}").create_view("item_days")
        rare = con.table("rare_verdicts").select("* EXCLUDE (user_id)")
        con.table("common_verdicts").union(rare).create_view("item_verdicts")
    else:
        database.create_view(con, "item_verdicts", f"{_SQL}/no_verdicts")
    database.create_view(con, "item_labels", f"{_SQL}/item_labels")


def _items(out: Path, ws: Workspace, plan: Plan) -> Facts:
    # Readers of profiles, the web page among them, do not wait for SciPy.
    from interest_tasks.interests.items import verdicts
    from interest_tasks.interests.profiles import train

    judge = train.any_judge(ws, plan)
    with database.connect(ws) as con, scratch.folder() as folder:
        shards = plan.history.shards(ws, BYTES_A_SEARCH)
        read_events(con, plan, shards, folder, out / "item_days.parquet")
        _find_sensitive(con, judge)
        _read_catalogue(out, ws, con, plan, judge)
        database.write_parquet(con, out / "leads.parquet", f"{_SQL}/harmless_leads")
        database.view_parquet(con, "leads", [str(out / "leads.parquet")])
        verdicts.create(con, judge)

        con.table("item_verdicts").create("found")
        found = con.table("found")
        common = found.filter("user_id IS NULL").select("* EXCLUDE (user_id)")
        common.write_parquet(str(out / "common_verdicts.parquet"))
        found.filter("user_id IS NOT NULL").write_parquet(str(out / "rare_verdicts.parquet"))
        counts = (found.filter("on_topic").select("item_id").distinct(), con.table("sensitive_items"))
        log.info("%d items are about a label, and sensitive queries lead to %d", *map(len, counts))
    return Facts()


def _find_sensitive(con: Connection, judge: "Judge") -> None:
    """Make the table `sensitive_items`. A word that an operator has allowed as a label does not count."""
    from interest_tasks.interests.items.verdicts import derive
    from interest_tasks.interests.keywords import match_texts

    keys = sorted(set(judge.sensitive) - {key for label in judge.labels for key in label.keys})

    def holds(texts: pa.Array) -> pa.Array:
        return pa.array(match_texts(texts, [keys], judge.space.language).toarray()[:, 0])

    queries = con.table("all_leads").select("query").distinct()
    derive(
        con, "sensitive_queries", pa.schema({"query": pa.string()}), queries, lambda x: x.filter(holds(x[0]))
    )
    # The words of an address are all the title that it has.
    addresses = con.table("all_leads").select("item_id").filter("contains(item_id, '/')").distinct()
    addresses = addresses.except_(con.table("items").select("item_id"))
    derive(
        con,
        "sensitive_items",
        pa.schema({"item_id": pa.string()}),
        addresses,
        lambda x: x.filter(holds(pc.replace_substring_regex(x[0], r"[^\pL\pN]+", " "))),
    )
    bar = {"share": parameters.SENSITIVE_LEADS, "doubt": parameters.SENSITIVE_DOUBT}
    database.query(con, f"{_SQL}/sensitive_items", **bar).insert_into("sensitive_items")


def _read_catalogue(out: Path, ws: Workspace, con: Connection, plan: Plan, judge: "Judge") -> None:
    """Make and store the table `catalogue`. An assignment reads only the words that its build did not."""
    from interest_tasks.interests.histories import Histories
    from interest_tasks.interests.items import words
    from interest_tasks.interests.items.verdicts import batches, derive
    from interest_tasks.interests.labels import readings
    from interest_tasks.interests.meaning import embed, encoder
    from interest_tasks.interests.terms.vocabulary import Vocabulary
    from interest_tasks.settings.interests import NO_ENCODER

    database.create_view(con, "harmless_catalogue", f"{_SQL}/harmless_catalogue")
    rare = words.rare(judge.space, batches(con.table("harmless_catalogue")))
    built = ws.manifest(ITEMS.at(plan.version)) if plan.kind == "assignment" else None
    earlier = ws.read_json(f"{built.folder}/words.json") if built else {}
    known = {word: words.Word(*earlier[word]) for word in rare if word in earlier}
    if new := [word for word in rare if word not in known]:
        build = Plan.open(ws, plan.version)
        found = encoder.load(ws, embed.embed(ws, build).facts.encoder or NO_ENCODER)
        no_one = Histories.of_no_searches(pa.array([], pa.string()), 0)
        screen = readings.screen(ws, build, no_one, Vocabulary(ws, build))
        known |= words.read(new, judge.space, found, screen.suggested_by)
    (out / "words.json").write_text(json.dumps(known))
    known = {word: one for word, one in known.items() if word not in plan.settings.labels.allow}
    if hiding := [word for word in rare if word in known and known[word].sensitive]:
        log.info(
            "Items with %d word(s) that read as sensitive are no evidence, such as: %s. Free one with labels.allow.",
            len(hiding),
            ", ".join(hiding[:10]),
        )
    derive(
        con,
        "catalogue",
        _CATALOGUE,
        con.table("harmless_catalogue"),
        lambda x: words.explained(x, known, judge.space, judge.sensitive),
    )
    con.table("catalogue").write_parquet(str(out / "catalogue.parquet"))
