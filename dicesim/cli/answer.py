"""The short answer that ends a run."""

from dicesim.analysis.question import closing_cautions, quantity_of, question_of
from dicesim.analysis.results import Results
from dicesim.cli.output import write_rows
from dicesim.core.terminal import say
from dicesim.core.text import capitalised, one_line
from dicesim.report.tables import ROWS_IN_A_TERMINAL, asked_rows, command, is_asked_otherwise, query_command
from dicesim.store.ledger import Ledger
from dicesim.sweep.resolved import ResolvedSweep


def print_answer(results: Results, with_report: bool, earlier: ResolvedSweep | None = None) -> None:
    question = question_of(results)
    show, columns, rows, left_out = asked_rows(results, question, ROWS_IN_A_TERMINAL)
    quantity = results.table(question.measure).variables[show].attrs["long_name"]
    if is_asked_otherwise(results, question):
        quantity = quantity_of(results, question)
    if left_out:
        is_usual = (question.measure, show) == (results.table().measure.name, results.table().headline)
        rest = command(results, "query") if is_usual else query_command(results, question.measure, show)
        say(f"\n{left_out} For all of them: {rest}")
    say(f"\n{capitalised(quantity)}, with its 95% interval:")
    write_rows([name for name in columns if name != "trials"], rows, "table")
    if with_report:
        _print_findings(results)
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


def _print_findings(results: Results) -> None:
    """The run has given some of the cautions already, and ends by judging every expectation."""
    from dicesim.report.findings import summary_of

    summary, told = summary_of(results), set(map(one_line, closing_cautions(results)))
    findings = [f"- {finding.text}" for finding in summary.findings if not finding.is_expectation]
    cautions = [caution for caution in summary.cautions if caution not in told]
    for lines in filter(None, (findings, [*cautions, *summary.notes])):
        say("\n".join(["", *lines]))
