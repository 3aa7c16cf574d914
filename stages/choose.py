"""Choose the candidates to train: the best within the budget, and faster ones beside it."""

from pathlib import Path

from paddleline.config.branches import BASE
from paddleline.config.section import given
from paddleline.config.stored import write_json
from paddleline.console import console, headline
from paddleline.search.choice import choose
from paddleline.search.goal import ReportParams
from paddleline.search.measurements import read_measurements
from paddleline.search.params import BaseSearchParams


def run(
    params: BaseSearchParams,
    goal: ReportParams,
    epochs: int,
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
    plans, account = choose(candidates, params, goal, epochs, teacher_metric)
    console.print(f"{len(candidates)} candidates. {account['rule']}")
    out_finalists.mkdir(parents=True, exist_ok=True)
    for name, plan in plans.items():
        console.print(f"{name}: {plan.network} at size {plan.size}, for {plan.epochs} epochs")
        if params.teacher and not plan.taught:
            console.print(f"  without hints, as {params.teacher} is not clearly better here")
        plan.write(out_finalists / f"{name}.json" if name in params.finalists else out_base)
    write_json(out_account, about | account)
    headline(f"{plans[BASE].network} at {plans[BASE].size}, of {len(candidates)} candidates")
