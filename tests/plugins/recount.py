"""The page's figures, worked out again from the public views with pandas. It shares no code with the page."""

import hashlib
import html
import re

import numpy as np
import pandas as pd
from scipy import optimize

import interest_tasks as it

PEOPLE = "SELECT * FROM searches SEMI JOIN (FROM sessions WHERE bot_rule IS NULL) USING (session_id)"
HELD_OUT = 7


def text_of(markup):
    bare = re.sub(r"<style>.*?</style>|<svg.*?</svg>|<[^>]*>", " ", markup, flags=re.DOTALL)
    return " ".join(html.unescape(bare).split())


def signed(ratio):
    return f"{ratio - 1:+z,.0%}".replace("-", "−")


def is_control(segment_id, user, share):
    digest = hashlib.md5(f"{segment_id}/{user}".encode()).digest()
    return int.from_bytes(digest[8:], "little") % 1_000_000 < share * 1_000_000


class Recount:
    def __init__(self, ws):
        def read(statement):
            return it.sql(ws, statement).to_pandas()

        self.searches = read(PEOPLE)
        self.ads = read(
            f"FROM impressions LEFT JOIN ads USING (ad_id) WHERE search_id IN (SELECT search_id FROM ({PEOPLE}))"
        )
        self.today = self.searches["ts"].max().normalize()
        for rows in (self.searches, self.ads):
            rows["lead"] = (rows["ts"].dt.normalize() - self.today).dt.days
        self.profiles, self.earlier = read("FROM profiles"), read("FROM backtest_profiles")
        self.labels = read("FROM labels").set_index("label")
        self.judged = read("FROM label_evaluation").set_index("label")
        self.active = set(self.searches.query("lead > -30")["user_id"])
        self.known = set(self.searches.query(f"lead <= -{HELD_OUT}")["user_id"])

    def members(self, label, days=None, earlier=False):
        rows = self.earlier if earlier else self.profiles
        rows = rows[rows["label"] == label]
        if days:
            rows = rows[(self.today - pd.to_datetime(rows["last_seen"])).dt.days < days]
        return set(rows["user_id"])

    def ads_for(self, *labels):
        words = "|".join(word for label in labels for word in self.labels.loc[label, "keywords"])
        return self.ads[self.ads["keywords"].str.contains(rf"\b(?:{words})s?\b", na=False)]

    def click_rates(self, ads, earlier):
        shown = ads[ads["lead"] > -HELD_OUT]
        return shown[shown["user_id"].isin(earlier)]["clicked"].mean(), shown["clicked"].mean()

    def forecast(self, rows, everyone, members, earlier, first, last):
        """By the method in docs/quoting.md."""

        def by_day(users):
            counts = rows[rows["user_id"].isin(users)]["lead"].value_counts()
            return counts.reindex(range(everyone["lead"].min(), 1), fill_value=0)

        def recent(counts, end):
            days = counts.loc[end - 27 : end]
            return np.average(days, weights=[0.5 ** ((end - lead) // 7) for lead in days.index])

        totals = everyone["lead"].value_counts()
        week = totals.groupby(totals.index % 7).median() + 1

        busy = totals.sort_index() + 1
        busy /= recent(busy, -HELD_OUT)

        def worth(curve, decay, first, last):
            return sum(busy[lead - HELD_OUT] * curve(lead, decay) for lead in range(first, last + 1))

        def stretch(curve, steepest):
            def early_share(decay):
                return worth(curve, decay, 1, 4) / worth(curve, decay, 1, HELD_OUT)

            wanted = np.clip(share, early_share(0), early_share(steepest))
            decay = optimize.brentq(lambda x: early_share(x) - wanted, 0, steepest)
            ahead = sum(week[lead % 7] * curve(lead, decay) for lead in range(first, last + 1))
            return ahead / week.mean() / worth(curve, decay, 1, HELD_OUT)

        then = by_day(earlier)
        early, seen = then.loc[1 - HELD_OUT : 4 - HELD_OUT].sum(), then.loc[1 - HELD_OUT :].sum()
        later = everyone[everyone["user_id"].isin(self.known) & (everyone["lead"] > -HELD_OUT)]
        share = (early + 50 * (later["lead"] <= 4 - HELD_OUT).mean()) / (seen + 50)
        both = stretch(lambda lead, x: lead**-x, 2) * stretch(lambda lead, x: np.exp(-x * lead), 0.3)
        return (seen + 0.5) * recent(by_day(members), 0) / recent(then, -HELD_OUT) * both**0.5
