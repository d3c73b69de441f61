"""What the tiny log's users view and buy, and which of their ids are one person."""

import hashlib
import random
from datetime import datetime, time, timedelta
from typing import NamedTuple

from tests.lifecycle.searches import REGULARS, day, days_word, private_word, visitor

KIOSK = "kiosk0x"


class Event(NamedTuple):
    ts: datetime
    user_id: str
    event: str
    item_id: str
    order_id: str


class Link(NamedTuple):
    user_id: str
    person_id: str
    email: str


def link(user_id, number):
    return Link(user_id, customer(number), email(number))


def customer(number):
    return f"customer{number:02d}x"


def email(number):
    return f"buyer{number:02d}x@example.com"


def hashed(text):
    return hashlib.sha256(text.encode()).hexdigest()


LASTING_LINKS = [
    *(link(REGULARS[number], number) for number in (1, 3, 5)),
    link(visitor(0), 90),
    *(link(device, number) for number in range(20, 26) for device in (KIOSK, REGULARS[number])),
]
"""The kiosk has just enough customers to be a crowd's."""
OTHER_LINKS = [
    link(REGULARS[4], 5),
    link(REGULARS[4], 3),  # With the first, a device that two customers share.
    link(REGULARS[2], 1),
    link(REGULARS[8], 1),
    link("phone1x", 1),  # It is in no log.
]


def of_day(number, edition=0):
    """Views by regulars, and an order under a customer's id that is sent twice."""
    draw, moment = random.Random(f"{number} {edition}"), datetime.combine(day(number), time(0, 30 + edition))
    views = [
        Event(moment, user_id, "view", private_word(user_id), "") for user_id in draw.sample(REGULARS, 9)
    ]
    order = Event(moment, customer(1), "purchase", days_word(number), f"order{number}")
    return sorted([*views, order, order._replace(ts=moment + timedelta(minutes=10))])
