"""The short answer that ends a run."""

from dicesim.analysis.results import Results
from dicesim.cli.output import write_rows
from dicesim.core.terminal import say
from dicesim.report.tables import ROWS_IN_A_TERMINAL, command, mean_rows
from dicesim.store.ledger import Ledger
from dicesim.sweep.resolved import ResolvedSweep


def print_answer(results: Results, with_report: bool, earlier: ResolvedSweep | None = None) -> None:
    table = results.table()
    columns, rows, left_out = mean_rows(table, ROWS_IN_A_TERMINAL)
    quantity = table.variables[table.headline].attrs["long_name"]
    if left_out:
        say(f"\n{left_out} For all of them: {command(results, 'query')}")
    say(f"\n{quantity[0].upper()}{quantity[1:]}, with its 95% interval:")
    write_rows([name for name in columns if name != "trials"], rows, "table")
    if with_report:
        from dicesim.report.findings import findings

        cautions = results.cautions()
        say("\n".join(["", *(f"- {finding}" for finding in findings(results) if finding not in cautions)]))
    elif results.sweep.find:
        from dicesim.analysis.races import race_findings

        say("\n".join(["", *race_findings(results)]))
    if earlier and set(earlier.keys) - set(results.sweep.keys):
        from dicesim.analysis.differences import edit_summary

        before = Results(results.storage, earlier, Ledger(results.storage, earlier.keys))
        if lines := edit_summary(results, before):
            say("\n".join(["", "Since the last run:", *lines, f"For the rest: {command(results, 'diff')}"]))
    say(f"\nResults: {results.storage.location}")
    if with_report:
        say(f"Report: {results.storage.path('report.html')}")
