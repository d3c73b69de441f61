"""Tell from an event's name whether it is a view, a cart or a purchase."""

from collections.abc import Mapping
from unicodedata import normalize

import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.ingest.fields.columns import plain

# Whole names only: "remove_from_cart", "view_cart" and "purchase_refunded" each hold one of these words.
_SPELLINGS = {
    "view": (
        "view views viewed viewitem itemview itemviewed vieweditem viewproduct productview productviewed "
        "viewedproduct viewcontent contentview contentviewed pageview pageviewed viewpage viewedpage page pv "
        "detail details detailview viewdetail viewdetails productdetail productdetails productdetailview "
        "detailpageview productpageview pdpview pdpviewed articleview articleviewed listingview listingviewed "
        "open opened watch visit visited read click clicks clicked clickthrough itemclick itemclicked productclick "
        "productclicked clickedproduct selectitem resultclick resultclicked clickresult searchclick "
        "searchresultclick searchresultclicked resultopened openresult"
    ),
    "cart": (
        "cart carts carted addtocart addedtocart addcart cartadd cartadded atc productadded addedproduct "
        "productaddedtocart itemaddedtocart additemtocart basket addtobasket addedtobasket basketadd "
        "addtobag addedtobag"
    ),
    "purchase": (
        "purchase purchases purchased buy bought order orders ordered ordercompleted completedorder "
        "ordercomplete orderplaced placedorder placeorder orderconfirmed orderedproduct productpurchased "
        "itempurchased purchasecomplete purchasecompleted completepurchase checkoutcomplete checkoutcompleted "
        "completepayment ecommercepurchase transaction transactionitem sale conversion"
    ),
}
_KINDS = {name: kind for kind, names in _SPELLINGS.items() for name in names.split()}


def kinds(names: pa.ChunkedArray, own: Mapping[str, str]) -> pa.ChunkedArray:
    """Each name's kind, or NULL if it is none of the three. `own` is the setting `event_names`."""
    known = _KINDS | {plain(name): None if kind == "other" else kind for name, kind in own.items()}
    distinct = names.unique()
    found = [known.get(plain(normalize("NFKC", name or ""))) for name in distinct.to_pylist()]
    return pc.take(pa.array(found, pa.string()), pc.index_in(names, distinct))


def counted(names: pa.ChunkedArray) -> dict[str, int]:
    return {one["values"] or "": one["counts"] for one in names.value_counts().to_pylist()}
