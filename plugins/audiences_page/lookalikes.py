"""Lookalikes: paste or upload user ids, see what sets them apart, and save the wider audience."""

from fastapi import APIRouter, Response

from interest_tasks.audiences.define import definitions, lookalikes
from interest_tasks.audiences.rankings import publication
from interest_tasks.ingest import id_lists

from .pages import PageDep
from .saved import Naming

router = APIRouter()


class Seeds(Naming):
    user_ids: str
    save: bool = False


@router.get("/lookalikes")
def form(page: PageDep) -> Response:
    publication.load(page.ws)
    return page.render("lookalikes.html", found=None, least=lookalikes.MIN_SEEDS)


@router.post("/lookalikes")
def find(page: PageDep, seeds: Seeds) -> Response:
    found = lookalikes.lookalike(page.ws, id_lists.parse_ids(seeds.user_ids, "the list"), seeds.size)
    if not seeds.save:
        return page.render("lookalikes.html", found=found, least=lookalikes.MIN_SEEDS)
    audience = definitions.save(page.ws, seeds.name, found.definition, control_share=seeds.control_share)
    return page.next(f"/saved/{audience.segment_id}", "saved")
