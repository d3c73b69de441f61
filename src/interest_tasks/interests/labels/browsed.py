"""Labels for the categories of a catalogue that people browse, though no one searches for their names."""

from collections.abc import Mapping
from dataclasses import replace

from interest_tasks.interests import parameters
from interest_tasks.interests.label import Held, Label
from interest_tasks.interests.labels import plain
from interest_tasks.interests.labels.apply_edits import Editor
from interest_tasks.interests.labels.ranking import Candidate
from interest_tasks.interests.labels.taxonomy import Node, alternatives
from interest_tasks.text.tokens import keys_of


def add(
    labels: list[Label],
    editor: Editor,
    candidates: list[Candidate],
    nodes: Mapping[str, Node],
    live: set[str],
) -> tuple[list[Label], list[Held]]:
    """The labels with these nodes among them, and the nodes that are held. `live` are ids in saved audiences."""
    language = editor.survey.language
    taken = {editor.key(label.label) for label in labels} | editor.dropped
    approved = {*editor.allowed, *map(editor.terms, editor.edits.approve)}
    added, held = [], []
    for one in candidates:
        if not one.node or not one.name or editor.identity(one) in taken:
            continue
        node = nodes[one.node]
        keywords = [text.lower() for text in alternatives(node.name, language)]
        cleared = editor.terms(one.name) in approved or node.id in live
        if not cleared and (doubt := _doubt(editor, node.name)):
            held.append(Held(one.name, node.browsers, f"The category “{node.id}” {doubt}.", keywords))
            continue
        label = Label(node.id, editor.shown(one, ""), keywords, keys_of(keywords, language), advertiser=True)
        added.append(replace(label, aliases=one.merged_nodes, exclusions=editor.exclusions(one)))

    ids = {label.label_id for label in (*labels, *added)}

    def parent(node: Node) -> str | None:
        above = nodes.get(node.parent_id or "")
        return above and (above.id if above.id in ids else parent(above))

    return [
        replace(label, parent=parent(nodes[label.label_id])) if label.label_id in nodes else label
        for label in (*labels, *added)
    ], held


def _doubt(editor: Editor, name: str) -> str | None:
    """With no queries to go by, the name itself must be recognisably harmless."""
    screen, language = editor.survey.screen, editor.survey.language
    if topic := screen.suggested_by(name):
        return f"suggests a sensitive topic ({topic})"
    keys = keys_of(alternatives(name, language), language)
    is_listed = any(key in plain.things(language) for key in keys)
    if is_listed or (screen.read and screen.read(name).harmless[0] >= parameters.HARMLESS):
        return None
    return "is not recognisably about a harmless topic"
