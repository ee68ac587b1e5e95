import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from hagm_bench.speed import measuring, worker, workload
from hagm_bench.speed.regressions import regressions
from hagm_bench.speed.report import Report
from hagm_bench.speed.untuned import UntunedBeams, UntunedLoop
from hagm_sdk.cli import app
from hagm_sdk.errors import ConfigError, TableError
from hagm_sdk.folder.manifest import ModelFolder
from hagm_sdk.geometry.sphere import distance_m
from hagm_sdk.tables import Columns


@pytest.fixture(scope="module")
def report(model_dir, run_dir, town_csv):
    return measuring.bench(model_dir, town_csv, run=run_dir, rows=100, seconds=0, threads=1)


def with_cpu(report, **figures):
    return replace(
        report, rows=report.rows | {"cpu fp32": replace(report.rows["cpu fp32"], **figures)}
    )


def test_every_contender_is_measured_or_has_a_reason(report):
    assert {"pytorch-cpu fp32", "cpu fp32", "cpu int8", "no-book", "defaults"} <= report.rows.keys()
    assert {"cuda fp32", "tensorrt fp16", "tensorrt fp32"} <= {*report.rows, *report.skipped}
    for name, row in report.rows.items():
        assert list(row.rows_per_s) == ["16", "100"]
        assert 0 < row.p50_ms <= row.p95_ms <= row.p99_ms
        assert name in str(report)


def test_parity_and_speed_up_are_against_pytorch(report):
    eager, cpu = report.rows["pytorch-cpu fp32"], report.rows["cpu fp32"]
    assert cpu.same_token == 1
    assert cpu.median_m < 50
    assert cpu.mean_change == pytest.approx(0, abs=1e-3)
    assert cpu.speedup_one == eager.p50_ms / cpu.p50_ms
    assert cpu.speedup_batch == cpu.rows_per_s["100"] / eager.rows_per_s["100"]


def test_the_untuned_loop_is_a_fair_greedy_search(report, model_dir, town):
    texts = [row.address for row in town[:300]]
    *points, codes = UntunedLoop(ModelFolder.open(model_dir), threads=1)(texts)
    task = worker.Task("cpu", None, str(model_dir), None, 0, 1, 1, texts, 0)
    *ours, our_codes = worker.open_contender(task)(texts)
    assert (codes == our_codes).all()
    assert distance_m(*points, *ours).max() < 0.02
    cpu, untuned = report.rows["cpu fp32"], report.rows["untuned-onnx"]
    assert cpu.over_untuned_one == untuned.p50_ms / cpu.p50_ms


@pytest.mark.parametrize("width", [1, 6])
def test_the_untuned_loop_with_beams_gives_our_answers(report, model_dir, town, width):
    texts = [row.address[: 9 + at % 5] for at, row in enumerate(town[:300])]
    *points, codes = UntunedBeams(ModelFolder.open(model_dir), 1, width)(texts)
    task = worker.Task("cpu", "fp32", str(model_dir), None, 0, 1, width, texts, 0)
    *ours, our_codes = worker.open_contender(task)(texts)
    assert (codes == our_codes).all()
    assert distance_m(*points, *ours).max() < 0.05
    cpu, untuned = report.rows["cpu fp32"], report.rows["untuned-beams"]
    assert cpu.over_beams_one == untuned.p50_ms / cpu.p50_ms


def test_memory_is_the_contenders_own(report):
    if report.rows["cpu fp32"].peak_mb is None:
        pytest.skip("this system does not report peak memory")
    assert report.rows["cpu fp32"].peak_mb < report.rows["pytorch-cpu fp32"].peak_mb


@pytest.mark.parametrize(
    ("figure", "before", "within_noise", "worse"),
    [
        ("p50_ms", 1.0, 1.1, 1.3),
        ("load_s", 0.1, 0.2, 0.5),
        ("peak_mb", 100, 110, 130),
        ("mean_m", 10.0, 10.1, 10.5),
        ("same_token", 1.0, 0.9995, 0.99),
        ("rows_per_s", {"16": 1000}, {"16": 900}, {"16": 700}),
    ],
)
def test_only_a_worsening_beyond_noise_is_a_regression(report, figure, before, within_noise, worse):
    old, noisy, bad = (with_cpu(report, **{figure: x}) for x in (before, within_noise, worse))
    assert regressions(old, noisy) == regressions(bad, old) == []
    [line] = regressions(old, bad)
    assert line.startswith(f"cpu fp32: {figure}")


def test_a_lost_back_end_is_a_regression(report):
    rows = {name: row for name, row in report.rows.items() if name != "cpu int8"}
    new = replace(report, rows=rows, skipped={"cpu int8": "it is gone"})
    assert regressions(report, new) == ["cpu int8: it is gone"]


def test_a_baseline_must_be_a_report_of_the_same_work(report, tmp_path):
    for other in (replace(report, threads=7), replace(report, beam_width=1)):
        with pytest.raises(ConfigError, match="other texts, threads or beams"):
            regressions(report, other)
    for content in ("", "[]", '{"rows": {}}'):
        (tmp_path / "old.json").write_text(content)
        with pytest.raises(ConfigError, match="not a report"):
            Report.read(tmp_path / "old.json")


@pytest.mark.parametrize(("share", "status"), [(1, 0), (0.5, 1)])
def test_the_command_prints_json_and_fails_on_a_regression(
    report, tmp_path, monkeypatch, share, status
):
    monkeypatch.setattr(measuring, "bench", lambda *_, **__: report)
    old = tmp_path / "old.json"
    old.write_text(with_cpu(report, p50_ms=share * report.rows["cpu fp32"].p50_ms).to_json())
    done = CliRunner().invoke(app, ["bench", "--model", "any", "--json", "--baseline", str(old)])
    assert done.exit_code == status
    assert done.stdout.startswith(report.to_json())
    assert json.loads(report.to_json())["rows"]["cpu fp32"]["same_token"] == 1


def test_a_run_of_another_model_is_refused(model_dir, monkeypatch):
    monkeypatch.setattr(measuring, "_measure", lambda name, _: {"codes": [len(name)]})
    with pytest.raises(ConfigError, match="was not exported from"):
        measuring.bench(model_dir, run="other")


def test_texts_are_distinct_and_need_no_coordinates(tmp_path):
    table = tmp_path / "table.csv"
    table.write_text(f"address,note\n1 Elm Street,a\n1 ELM ST,b\n,c\n{'x' * 2000},d\n2 Elm St,e\n")
    assert sorted(workload.from_table(table, Columns(), None, 9).texts) == ["1 ELM ST", "2 Elm St"]
    table.write_text("address,note\n,a\n")
    with pytest.raises(TableError, match="no address"):
        workload.from_table(table, Columns(), None, 9)


def test_without_a_table_the_texts_are_made_up_the_same_way_each_time(model_dir):
    first, second = (workload.from_vocabulary(ModelFolder.open(model_dir), 50) for _ in range(2))
    assert len(set(first.texts)) == 50
    assert first.digest == second.digest
