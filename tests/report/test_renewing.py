"""A run writes the datasets and the report again only if they would differ, or have been touched."""

from pathlib import Path

from tests.support import dice

OUTPUTS = ["total.zarr/zarr.json", "report.html", "explore.html", "figures/total-chance.png"]


def test_only_what_has_changed_is_written_again(run):
    def rewritten(sweep):
        def times():
            paths = {name: Path("out", name) for name in OUTPUTS}
            return {name: path.exists() and path.stat().st_mtime_ns for name, path in paths.items()}

        before = times()
        run(sweep, no_report=False)
        return [name for name, time in times().items() if time != before[name]]

    sweep = dice("d6 > 3", trials=100)
    assert rewritten(sweep) == OUTPUTS
    assert rewritten(sweep) == []
    Path("out", OUTPUTS[-1]).unlink()
    assert rewritten(sweep) == OUTPUTS[1:]
    next(path for path in Path("out/total.zarr/counts").rglob("0") if path.is_file()).write_bytes(b"")
    assert rewritten(sweep) == OUTPUTS[:1]
    assert rewritten(sweep | {"trials": 200}) == OUTPUTS
