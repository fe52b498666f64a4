"""`workscope probe ...`. Here --model and --base-url name what is under test, and are never saved."""

import json
import re
import shlex
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from workscope.cli.options import (
    DEFAULT_STUDY,
    BaseUrlOption,
    BudgetOption,
    LabellerOption,
    ModelOption,
    StudyOption,
    model_settings,
)
from workscope.errors import UserError
from workscope.progress import notice

if TYPE_CHECKING:
    from workscope.probes.dialogue import Dialogue
    from workscope.probes.store import ProbeRun
    from workscope.probes.trials import Ending, Trial
    from workscope.study.folder import StudyFolder
    from workscope.study.run_options import RunOptions

app = typer.Typer(no_args_is_help=True, help="Test a model over many turns and under a poisoned history.")

RunsOption = Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="Separate samples of each task.")]
TemperatureOption = Annotated[float, typer.Option(min=0, max=2, metavar="T", help="Of the model under test.")]
MaxTokensOption = Annotated[int, typer.Option(min=1, metavar="N", help="The longest reply.")]
JudgeOption = Annotated[
    str | None, typer.Option(metavar="M", help="A model that finds each reply's answer. Without it, rules do.")
]


@app.command("multi-turn")
def multi_turn(
    tasks: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Sharded tasks in JSON. Without it, the built-in ones.")
    ] = None,
    conditions: Annotated[str, typer.Option(metavar="LIST")] = "full,concat,sharded,recap,snowball",
    runs: RunsOption = 10,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only a seeded random N of the tasks.")] = None,
    user_model: Annotated[
        str | None, typer.Option(metavar="M", help="A model that plays the user. Without it, shards come in order.")
    ] = None,
    judge_model: JudgeOption = None,
    temperature: TemperatureOption = 1.0,
    max_tokens: MaxTokensOption = 1000,
    study: StudyOption = DEFAULT_STUDY,
    model: ModelOption = None,
    base_url: BaseUrlOption = None,
    budget: BudgetOption = None,
) -> None:
    """Does the model get lost when a request arrives in pieces?"""
    from workscope.probes.dialogue import Sampling, seeded
    from workscope.probes.multi_turn import MultiTurnSetup, multi_turn_dialogues
    from workscope.probes.store import ProbeRun
    from workscope.probes.tasks import DEFAULT_TASKS, draw_tasks, read_tasks
    from workscope.tables.probes import MULTI_TURN_CONDITIONS

    chosen = _listed(conditions.lower())
    if not chosen or set(chosen) - set(MULTI_TURN_CONDITIONS):
        raise UserError(f"--conditions takes some of {','.join(MULTI_TURN_CONDITIONS)}, not {conditions!r}.")
    every_task = read_tasks(tasks or DEFAULT_TASKS)
    folder = _under_test(study, model, base_url)
    setup = MultiTurnSetup(Sampling(temperature, max_tokens, folder.settings.seed), user_model, judge_model)
    source = tasks.name if tasks else "built-in model-written tasks"
    run = ProbeRun("multi-turn", folder.settings.llm.model, f"{source}, {setup}", seeded(every_task))
    drawn = draw_tasks(every_task, limit, folder.settings.seed)
    _play(folder, run, multi_turn_dialogues(drawn, chosen, runs, setup), budget)


@app.command()
def poisoning(
    history: Annotated[str, typer.Option(metavar="LIST", help="Each N: how many puzzles come before.")] = "1,4,16,64",
    puzzles: Annotated[int, typer.Option(min=1, metavar="N", help="Puzzles asked per condition and N.")] = 50,
    temperature: TemperatureOption = 1.0,
    max_tokens: MaxTokensOption = 1000,
    study: StudyOption = DEFAULT_STUDY,
    model: ModelOption = None,
    base_url: BaseUrlOption = None,
    budget: BudgetOption = None,
) -> None:
    """Do earlier wrong answers drag the next one down?"""
    from workscope.probes.dialogue import Sampling
    from workscope.probes.poisoning import poisoning_dialogues
    from workscope.probes.store import ProbeRun

    if not (lengths := _listed(history)) or not all(re.fullmatch("[0-9]{1,9}", length) for length in lengths):
        raise UserError(f"--history takes whole numbers such as 1,4,16, not {history!r}.")
    folder = _under_test(study, model, base_url)
    sampling = Sampling(temperature, max_tokens, folder.settings.seed)
    run = ProbeRun("poisoning", folder.settings.llm.model, str(sampling))
    _play(folder, run, poisoning_dialogues(puzzles, [int(length) for length in lengths], sampling), budget)


@app.command()
def labeller(
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="Conversations, each labelled in 8 versions.")] = 40,
    study: StudyOption = DEFAULT_STUDY,
    labeller: LabellerOption = None,
    model: ModelOption = None,
    base_url: BaseUrlOption = None,
    budget: BudgetOption = None,
) -> None:
    """How often do the labeller's labels change when they should not?"""
    from workscope.labelling.registry import active_label_set, open_labeller
    from workscope.probes.dialogue import seeded
    from workscope.probes.labeller_stress import sample_conversations, stress_labeller
    from workscope.probes.store import ProbeRun, labelling_room
    from workscope.study.run_options import RunOptions

    folder, options = _under_test(study, model, base_url, labeller), RunOptions(budget=budget)
    if folder.settings.labelling.labeller == "cascade":
        notice("The cascade changes as it learns, so this tests the llm labeller, which teaches it.")
        folder = _under_test(study, model, base_url, "llm")
    label_set, seed = active_label_set(folder), folder.settings.seed
    if label_set.labeller == "embedded" and (model or base_url):
        notice("The embedded labeller calls no model. To test that model as a labeller, add --labeller llm.")
    setup = f"{label_set.labeller} labeller, model-written conversations, seed {seed}"
    run = ProbeRun("labeller", label_set.model, setup, seeded(label_set.id))
    room = labelling_room(folder)
    endings, stop = stress_labeller(open_labeller(room, options), sample_conversations(limit, seed))
    _report(folder, run, endings, options)
    _say_spending(room, options)
    for caveat in label_set.caveats:
        notice(caveat)
    if stop:
        raise stop


@app.command()
def shard(
    instructions: Annotated[Path, typer.Argument(metavar="FILE", help="JSON tasks with `question` and `answer`.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="A new file for the sharded tasks.")],
    runs: RunsOption = 10,
    judge_model: JudgeOption = None,
    max_tokens: MaxTokensOption = 1000,
    study: StudyOption = DEFAULT_STUDY,
    model: ModelOption = None,
    base_url: BaseUrlOption = None,
    budget: BudgetOption = None,
) -> None:
    """Cut your own instructions into shards, for you to edit."""
    from workscope.llm.client import Client
    from workscope.probes.dialogue import Sampling
    from workscope.probes.multi_turn import MultiTurnSetup
    from workscope.probes.sharding import shard_tasks
    from workscope.probes.tasks import read_tasks
    from workscope.study.atomic import write_text
    from workscope.study.run_options import RunOptions

    tasks = read_tasks(instructions, sharded=False)
    aside = output.parent / f"{output.stem}.set-aside.json"
    if taken := [path for path in (output, aside) if path.exists()]:
        raise UserError(f"{taken[0]} exists, and may hold your edits. Move it, or name another file with -o.")
    folder, options = _under_test(study, model, base_url), RunOptions(budget=budget)
    setup = MultiTurnSetup(Sampling(max_tokens=max_tokens, seed=folder.settings.seed), judge_model=judge_model)
    kept, set_aside = shard_tasks(Client(folder, options), tasks, runs, setup)
    for path, records in (output, kept), (aside, set_aside):
        if records:
            write_text(path, json.dumps(records, indent=2, ensure_ascii=False) + "\n")
    print(f"Kept {len(kept):,} of {len(tasks):,} tasks" + (f", in {output}." if kept else "."))
    for reason, count in Counter(record["set_aside"] for record in set_aside).most_common():
        print(f"Set aside {count:,}, in {aside}: {reason}.")
    _say_spending(folder, options)
    if kept:
        notice(f"A model wrote the shards. Read and edit them, then run `workscope probe multi-turn --tasks {output}`.")


@app.command()
def export(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="A folder for the two files.")],
    study: StudyOption = DEFAULT_STUDY,
) -> None:
    """Write the transcripts with their true completion, for `workscope validate`."""
    from workscope.probes.store import stored_trials
    from workscope.probes.truth import CONVERSATIONS_FILE, LABELS_FILE, export_truth
    from workscope.study.folder import StudyFolder

    labels = export_truth(stored_trials(StudyFolder.open(study), with_text=True), output)
    print(f"Wrote {labels.height:,} distinct conversations, {labels['completed'].sum():,} of them completed.")
    conversations, truth = (shlex.quote(str(output / name)) for name in (CONVERSATIONS_FILE, LABELS_FILE))
    notice(
        "To measure a labeller against them, use a separate study, so that they stay out of your scores:\n"
        f"  workscope run {conversations} --study judge-study --labeller llm\n"
        f"  workscope validate {truth} --study judge-study"
    )


def _listed(text: str) -> list[str]:
    return list(dict.fromkeys(text.replace(",", " ").split()))


def _under_test(study: Path, model: str | None, base_url: str | None, labeller: str | None = None) -> "StudyFolder":
    from workscope.study.folder import StudyFolder

    folder = StudyFolder.open(study, create=True)
    changes = model_settings(model, base_url, labeller) | {"labelling.label_set": None}
    if base_url and base_url != folder.settings.llm.base_url:
        changes["llm.provider"] = None  # It describes the study's own endpoint.
    return folder.with_settings(changes, save=False)


def _play(
    study: "StudyFolder", run: "ProbeRun", dialogues: "Mapping[Trial, Dialogue[Ending]]", budget: float | None
) -> None:
    from workscope.llm.client import Client
    from workscope.probes.store import failed_trials
    from workscope.probes.trials import play
    from workscope.study.run_options import RunOptions

    options = RunOptions(budget=budget)
    client = Client(study, options)
    notice(f"Holding {len(dialogues):,} conversations with {run.model} at {client.endpoint.address}.")
    _report(study, run, play(client, dialogues, failed_trials(study, run)), options)
    _say_spending(study, options)
    client.raise_if_unanswered()


def _report(study: "StudyFolder", run: "ProbeRun", endings: "Mapping[Trial, Ending]", options: "RunOptions") -> None:
    if all(ending.outcome == "pending" for ending in endings.values()):
        return  # A mistyped model or address must leave no run behind.
    from workscope.orchestration.runs import execute
    from workscope.probes.results import probe_table
    from workscope.probes.store import store_trials
    from workscope.probes.summary import summarise

    store_trials(study, run, endings)
    execute(study, "probes", options)
    table = probe_table(study, f"probe_{run.probe.replace('-', '_')}").filter(probe_run=run.id)
    print(summarise(run.probe, table, probe_table(study, "probe_trials").filter(probe_run=run.id)), flush=True)


def _say_spending(study: "StudyFolder", options: "RunOptions") -> None:
    from workscope.llm.spending import spent
    from workscope.probes.summary import describe_spending

    notice(describe_spending(spent(study, run_id=options.run_id)))
