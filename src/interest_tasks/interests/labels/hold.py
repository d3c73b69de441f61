"""Labels fail closed: one that is not recognisably harmless waits for an operator."""

from dataclasses import replace

from interest_tasks.interests.keywords import Keyword
from interest_tasks.interests.label import UNKNOWN, Held, Label, label_id
from interest_tasks.interests.labels.apply_edits import Editor
from interest_tasks.interests.labels.ranking import Candidate


def hold(
    editor: Editor, candidates: list[Candidate], previous: list[Label], kept: list[str]
) -> tuple[list[Candidate], list[Held]]:
    """The candidates to publish, and what is held. `kept` are the ids of the labels in saved audiences.

    Keywords are cleared one by one, so no edit can bring a doubtful word into a label that is already cleared.
    """
    survey = editor.survey
    in_use = [label for label in previous if label.ids & set(kept)]
    approved = [text for name, words in editor.edits.approve.items() for text in (name, *words)]
    cleared = {
        *editor.allowed,
        *map(editor.terms, approved),
        *(key for label in in_use for key in label.keys),
    }
    # A name in use clears no keyword, or a seller could approve a held word by giving its name to another label.
    cleared_names = cleared | {editor.terms(label.label) for label in in_use}
    keywords = list(dict.fromkeys(keyword for one in candidates for keyword in one.keywords))
    keywords = [keyword for keyword in keywords if survey.key(keyword) not in cleared]
    reasons = dict(
        zip(keywords, (verdict.reason for verdict in survey.screen.verdicts(keywords)), strict=True)
    )
    in_doubt = [keyword for keyword in keywords if reasons[keyword]]
    spelt = dict(zip(in_doubt, survey.spell(in_doubt), strict=True))
    doubts = {keyword: f"“{spelt[keyword]}” {reasons[keyword]}." for keyword in in_doubt}

    def name_doubt(name: str | None) -> str | None:
        topic = name and editor.terms(name) not in cleared_names and survey.screen.suggested_by(name)
        return f"The name “{name}” suggests a sensitive topic ({topic})." if topic else None

    live = {label.label_id for label in previous}
    published: list[Candidate] = []
    waiting: dict[str, tuple[list[Keyword], str]] = {}
    for one in candidates:
        identity = editor.identity(one)
        doubted = [keyword for keyword in one.keywords if keyword in doubts]
        rest = [keyword for keyword in one.keywords if keyword not in doubts]
        if one.name:
            stands = len(rest) > len(doubted) or bool(rest and (one.node or label_id(identity)) in live)
        else:
            stands = one.keywords[0] in rest
        if not stands or name_doubt(one.name):
            reason = name_doubt(one.name) or min(map(doubts.__getitem__, doubted), key=lambda x: UNKNOWN in x)
            waiting[one.name or spelt[one.keywords[0]]] = (one.keywords, reason)
            continue
        published.append(replace(one, keywords=rest))
        for keyword in doubted:
            name = one.name or survey.spell(rest[:1])[0]
            waiting.setdefault(spelt[keyword], ([keyword], f"{doubts[keyword]} “{name}” goes without it."))
        new_name = editor.renamed.get(identity)
        if new_name and not editor.listed(new_name) and (doubt := name_doubt(new_name)):
            waiting[editor.renamed.pop(identity)] = (rest, f"{doubt} The label keeps its old name.")

    groups = [group for group, _ in waiting.values()]
    users = survey.users(groups) / survey.share if groups else []
    held = list({keyword for group in groups for keyword in group} - spelt.keys())
    spelt |= zip(held, survey.spell(held), strict=True)
    return published, [
        Held(name, round(people), reason, [spelt[keyword] for keyword in group])
        for (name, (group, reason)), people in zip(waiting.items(), users, strict=True)
    ]
