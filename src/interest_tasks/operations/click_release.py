"""Makes a version of the click models the current one, if the gate lets it by."""

from interest_tasks.clicks import views
from interest_tasks.clicks.artifacts import EVALUATION, FEATURES, LATEST_AD_COUNTS, RUNS, Evaluation
from interest_tasks.clicks.plan import PRODUCTION_MODEL, Plan, software
from interest_tasks.operations import admission, gate, versions
from interest_tasks.operations.admission import Outcome
from interest_tasks.storage import pointers
from interest_tasks.storage.pointers import CLICKS
from interest_tasks.storage.workspace import Workspace


def promote(ws: Workspace, version: str, force: bool = False) -> Outcome:
    """Make an evaluated version current, unless it stays aside. The gate raises a UserError."""
    evaluation = ws.require(EVALUATION.at(version))
    facts, report = evaluation.facts, ws.url(evaluation, "report.html")
    pointer, current = pointers.model(ws, CLICKS), views.latest(ws)
    live = current.facts if current else None
    aside = None
    if live is None or live.version != version:
        aside = _why_aside(ws, facts, live, bool(pointer and pointer.held), force) if live else None
        if aside is None:
            faults = _pass_gate(ws, facts, None if force else live, report)
            if pointers.model(ws, CLICKS) != pointer:  # A rollback or another run came in between.
                return promote(ws, version, force)
            admission.accept(ws, CLICKS, faults)
            versions.make_current(ws, version, CLICKS)
    _prune(ws, facts.plan)
    return Outcome(version, report, aside)


def _why_aside(ws: Workspace, facts: Evaluation, live: Evaluation, held: bool, force: bool) -> str | None:
    if held:
        return admission.held(CLICKS, live.version)
    if admission.is_overtaken(ws, Plan.open(ws, facts.plan).log, Plan.open(ws, live.plan).log):
        return f"{live.version} was trained on a newer log. Start a new run."
    is_study = not {PRODUCTION_MODEL, live.default} & facts.trained_by.keys()
    beats_a_guess = gate.guessing(live.models, live.default) and not gate.guessing(
        facts.models, facts.default
    )
    if is_study and not force and not beats_a_guess:
        return (
            f"it is a study without {live.default}, so {live.version} stays live. "
            "To switch, train again with --force (Force in the form)."
        )
    return None


def _pass_gate(ws: Workspace, facts: Evaluation, live: Evaluation | None, report: str) -> set[str]:
    """Raise a UserError, or return the faults to accept once the version goes live."""
    plan = Plan.open(ws, facts.plan)
    findings, faults = admission.new_faults(ws, CLICKS, plan.log.between(None, plan.days[-1]))
    advice = f"{admission.MEND_THE_LOG} " if findings else "Check that the clicks belong to their searches. "
    advice += f"{admission.how_to_force('clicks train', 'train_click_model')}\nReport: {report}"
    # A live model that can no longer be loaded, or that only guesses, is not worth protecting.
    usable = (
        live
        and Plan.open(ws, live.plan).software == software()
        and not gate.guessing(live.models, live.default)
    )
    protected = live.version if live and usable else None
    findings += gate.guessing(facts.models, facts.default)
    if facts.ads and live and live.ads and not gate.ads_guessing(live.ads.models, PRODUCTION_MODEL):
        findings += gate.ads_guessing(facts.ads.models, PRODUCTION_MODEL)
    admission.enforce(facts.version, findings, protected, advice)
    return faults


def _prune(ws: Workspace, finished_plan: str) -> None:
    """Delete old versions, and the runs that no kept version reads."""
    evaluated, keep = views.evaluations(ws), ws.settings.operations.keep_versions
    kept = {*versions.kept(ws, CLICKS), *list(evaluated)[-keep:]} & evaluated.keys()
    for version in evaluated.keys() - kept:
        ws.remove(evaluated[version].key)
    needed = {evaluated[version].facts.plan for version in kept}
    # A run that was planned after the one that has just finished may still be training.
    since = ws.require(Plan.artifact().at(finished_plan)).written_at
    planned = {plan.facts.name: plan.written_at for plan in ws.manifests(Plan.artifact())}
    runs = {manifest.key.split("/")[2] for manifest in ws.manifests(RUNS)}
    live = views.latest(ws)
    for name in runs | planned.keys():
        if planned.get(name, 0) >= since:
            continue
        if name in needed:  # Features are most of a run's bytes, and scoring does not read them.
            ws.remove(FEATURES.at(name).folder)
            if live and name != live.facts.plan:
                ws.remove(LATEST_AD_COUNTS.at(name).key)
        else:
            ws.remove(f"{RUNS}/{name}")
            ws.remove(Plan.artifact().at(name).key)
    ws.collect_garbage()
