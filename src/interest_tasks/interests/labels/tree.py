"""Each found label's parent: ford under cars. A wrong parent is worse than none, so most labels have none."""

import numpy as np

from interest_tasks.interests import parameters
from interest_tasks.interests.keywords import Keyword
from interest_tasks.interests.labels.ranking import Candidate
from interest_tasks.interests.labels.usage import Meaning, Usage
from interest_tasks.interests.labels.word_usage import Survey
from interest_tasks.text import wordlists


def parents(
    survey: Survey, meaning: Meaning, found: dict[str, Candidate], previous: dict[str, str | None]
) -> dict[str, str]:
    """From the ids of some of the `found` labels to their parents'. A `previous` parent needs no new votes.

    There is no cycle: a label goes under a broader one or under a topic, and a topic under nothing.
    """
    if not found:
        return {}
    owner: dict[Keyword, str] = {keyword: id_ for id_, one in found.items() for keyword in one.keywords}
    heads = [
        next((owner[keyword] for keyword in survey.keywords(line[1:]) if keyword in owner), None)
        for line in wordlists.lines("topics")
    ]
    usage = Usage.of(survey, meaning, [one.keywords[0] for one in found.values()])
    row = {id_: i for i, id_ in enumerate(found)}

    keywords = list(owner)
    likeness = usage.vectors @ meaning.of_keywords(keywords).T
    users = survey.users([one.keywords for one in found.values()]).tolist()
    breadth = {id_: (users[row[id_]], -len(one.keywords[0])) for id_, one in found.items()}

    def by_use(id_: str) -> str | None:
        name, like = found[id_].keywords[0], likeness[row[id_]]
        alike = np.flatnonzero(like >= parameters.TWIN_USE)
        near = [
            i
            for i in alike[np.argsort(-like[alike], kind="stable")]
            if breadth[owner[keywords[i]]] > breadth[id_]
        ]
        inside = [i for i in near if set(keywords[i]) < set(name)]
        # Only a plain word heads others: a lexus is no kind of toyota.
        beside = [
            i
            for i in near
            if like[i] >= parameters.PARENT_USE and len(keywords[i]) == 1 and survey.ordinary(keywords[i])
        ]
        return next((owner[keywords[i]] for i in inside + beside), None)

    def by_topic(id_: str) -> str | None:
        closeness, votes = usage.closeness[row[id_]], usage.votes[row[id_]]
        topic = int(np.argmax(closeness))
        head = heads[topic]
        # A phone is not a kind of cell phone.
        if not head or set(found[id_].keywords[0]) < set(found[head].keywords[0]):
            return None
        # Honda makes both cars and motorcycles, so neither leads by enough.
        voted = (
            votes[topic] >= parameters.MIN_PEOPLE
            and votes[topic] > parameters.PARENT_LEAD * np.delete(votes, topic).max()
        )
        sure = closeness[topic] >= parameters.PARENT_TOPIC and (voted or previous.get(id_) == head)
        return head if sure else None

    return {id_: parent for id_ in found if id_ not in heads and (parent := by_use(id_) or by_topic(id_))}
