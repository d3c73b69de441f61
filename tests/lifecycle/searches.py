"""A tiny log in which every row can be traced: each user and each day has a word of its own."""

import random
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

START = date(2026, 1, 5)
WORDS = {
    "cycling": ["helmet", "saddle", "pedal", "tyre"],
    "gardening": ["compost", "mulch", "shovel", "seeds"],
    "guitar": ["chords", "strings", "amplifier", "capo"],
    "fishing": ["bait", "reel", "lure", "trout"],
}
LABELS = list(WORDS)
REGULARS = [f"regular{n:02d}x" for n in range(40)]


class Row(NamedTuple):
    ts: datetime
    user_id: str
    query: str


def day(number):
    return START + timedelta(number)


def letters(number):
    return "".join("bcdfghjklm"[int(digit)] for digit in f"{number:03d}")


def visitor(number):
    """Someone who searches on that day alone."""
    return f"visitor{number:03d}x"


def private_word(user_id):
    return f"zq{user_id[0]}{letters(int(user_id[7:-1]))}x"


def days_word(number):
    """What one regular typed on that day, and nobody on any other."""
    return f"zqday{letters(number)}x"


def of_day(number, edition=0):
    """The day's searches. A later edition is a correction: other people, at other times."""
    draw = random.Random(f"{number} {edition}")
    rows = [Row(datetime.combine(day(number), time(12, 1, 7)), REGULARS[0], f"cycling {days_word(number)}")]
    for user_id in [*draw.sample(REGULARS, 24), visitor(number)]:
        label = LABELS[int(user_id[7:-1]) % len(LABELS)]
        moment = datetime.combine(day(number), time(1)) + timedelta(seconds=draw.randrange(21 * 3600))
        for word in [*draw.sample(WORDS[label], 2), private_word(user_id)]:
            moment += timedelta(seconds=draw.randrange(40, 200))
            rows.append(Row(moment, user_id, f"{word} {label}"))
    return sorted(rows)


def at(number, clock, count):
    """A search each by some regulars, just after a time of day."""
    first = datetime.combine(day(number), clock)
    return [
        Row(first + timedelta(seconds=n + 1), user_id, f"{LABELS[n % len(LABELS)]} shop")
        for n, user_id in enumerate(REGULARS[:count])
    ]
