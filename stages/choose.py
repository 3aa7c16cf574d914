"""Choose the candidates to train: the best within the budget, and faster ones beside it."""

from pathlib import Path

from paddleline.config.branches import BASE, BranchParams
from paddleline.config.section import given
from paddleline.config.stored import write_json
from paddleline.console import LOGS, console, headline
from paddleline.search.choice import choose
from paddleline.search.goal import ReportParams
from paddleline.search.measurements import read_measurements
from paddleline.search.params import BaseSearchParams
from paddleline.search.schedule import minutes_to_train
from paddleline.threads import available_cpus


def run(
    params: BaseSearchParams,
    goal: ReportParams,
    epochs: int,
    branches: BranchParams,
    networks_dir: Path,
    survey: Path,
    hints: Path,
    out_base: Path,
    out_finalists: Path,
    out_account: Path,
) -> None:
    device = given(params.timings)
    candidates, about = read_measurements(networks_dir, survey, hints, goal.latency_of, device)
    teacher_metric = about["teacher"].get("score")
    epochs = about["teacher"].get("epochs", epochs)  # fewer, where it has added samples
    minutes = None
    if params.minutes:
        models, pruned = 1 + len(params.finalists), sum(map(branches.needs, branches.prune))
        minutes = minutes_to_train(params.minutes, models, pruned, available_cpus(), LOGS)
    plans, account = choose(candidates, params, goal, epochs, teacher_metric, minutes)
    console.print(f"{len(candidates)} candidates. {account['rule']}")
    out_finalists.mkdir(parents=True, exist_ok=True)
    for name, plan in plans.items():
        length = f"{plan.minutes:.1f} minutes" if plan.minutes else f"{plan.epochs} epochs"
        training = f"for {length}" if plan.epochs else "frozen, with a linear head"
        console.print(f"{name}: {plan.network} at size {plan.size}, {training}")
        if teacher_metric and plan.epochs and not plan.taught:
            console.print(f"  without distillation, as {params.teacher} is not clearly better here")
        plan.write(out_finalists / f"{name}.json" if name in params.finalists else out_base)
    write_json(out_account, about | account)
    headline(f"{plans[BASE].network} at {plans[BASE].size}, of {len(candidates)} candidates")
