from types import SimpleNamespace

import numpy as np

from interest_tasks.interests.items import words


def test_a_word_that_no_one_searches_for_stands_for_its_twin_and_not_for_a_neighbour(encoder):
    space = SimpleNamespace(
        terms=["sofa", "dog"], users=np.array([9, 9]), language="en", of_texts=lambda x: np.zeros((len(x), 1))
    )
    found = words.read(["couch", "cat", "catheter"], space, encoder, {"catheter": "health"}.get)
    assert found == {"couch": ("sofa", False), "cat": ("", False), "catheter": ("", True)}
