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

    There is no cycle: a phrase goes under a word or a topic, a word under a topic, and a topic under nothing.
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

    def by_word(id_: str) -> str | None:
        name = found[id_].keywords[0]
        words = [owner[term,] for term in name if (term,) in owner] if len(name) > 1 else []
        words = [word for word in words if len(found[word].keywords[0]) == 1]
        closeness = {word: usage.vectors[row[word]] @ usage.vectors[row[id_]] for word in words}
        best = max(closeness, key=closeness.__getitem__, default=None)
        return best if best and closeness[best] >= parameters.PARENT_WORD else None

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

    return {id_: parent for id_ in found if id_ not in heads and (parent := by_word(id_) or by_topic(id_))}
