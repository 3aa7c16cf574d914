from rich.table import Table
from typer import Exit

from paddleline.console import output


def doctor() -> None:
    """Report devices, runtimes and the workspace's health. Exits 1 if something needs fixing."""
    from paddleline.workspace.checkup import checkup

    findings = list(checkup())
    table = Table.grid(padding=(0, 2))
    for topic, text, is_fault in findings:
        table.add_row("fix" if is_fault else "ok", topic, text, style="red" if is_fault else None)
    output.print(table, soft_wrap=False)
    raise Exit(int(any(finding.is_fault for finding in findings)))
