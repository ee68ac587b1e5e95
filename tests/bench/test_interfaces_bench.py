"""python -m hagm_bench.interfaces, on a few rows. Nothing here depends on a time."""

import json
import math
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from hagm_bench.interfaces import bounds, calls, edits, files, maps, processes
from hagm_bench.interfaces.__main__ import app
from hagm_bench.interfaces.task import Task
from hagm_bench.interfaces.variants import write_variants
from hagm_sdk import HagmError
from hagm_sdk.network.backends.cores import usable_cores
from hagm_sdk.text.normalize import normalize_batch


@pytest.fixture
def task(model_dir, run_dir, town, town_csv, tmp_path):
    texts = [row.address for row in town[:15]] + ["hello", "good morning", "thanks", "12", "bye"]
    task = Task(str(model_dir), run_dir, town_csv, texts, rows=100, seconds=0, scratch=tmp_path)
    write_variants(task)
    return task


def test_variants_are_distinct_and_keep_the_tables_mix(task, geocoder):
    write_variants(replace(task, rows=3000))
    texts = task.variants(3000)
    assert len(set(normalize_batch(texts))) == 3000
    for part in texts[:500], texts[-500:]:
        assert (geocoder.geocode_batch(part).source == "exact").mean() == pytest.approx(0.75, 0.1)


def test_a_table_that_yields_no_variants_is_refused(task):
    with pytest.raises(HagmError, match="gives only 1 distinct"):
        write_variants(replace(task, texts=["路" * 1000]))


@pytest.mark.parametrize(
    "group",
    [
        *(calls.geocode, calls.iterate, calls.concurrent, calls.candidates, calls.reverse),
        *(files.jobs, processes.start, processes.memory, bounds.host),
        *(calls.complete, maps.reading, edits.add_and_remove),
    ],
)
def test_a_group_gives_figures(task, group):
    numbers = [v for line in group(task) for v in line.values() if isinstance(v, float)]
    assert numbers
    assert all(map(math.isfinite, numbers))


def test_a_job_on_one_core_is_compared_with_one_on_all(task):
    before = usable_cores()
    [line] = files.cores(task)
    assert (line["rows"], line["output"]) == (100, "same")
    assert line["speed-up"] == line["one core s"] / line["all cores s"]
    assert usable_cores() == before


def test_multiply_adds_are_counted_for_both_parts(task):
    counts = {line["part"]: line["multiply-adds a row"] for line in bounds.peak(task)}
    assert min(counts["encoder"], counts["decoder"]) > 10_000


def test_a_command_that_fails_is_not_timed(task, tmp_path):
    with pytest.raises(HagmError, match="neither a model folder"):
        list(processes.start(replace(task, model=str(tmp_path))))


def invoke(task, *options):
    arguments = [str(task.table), "--model", task.model, "--rows", "100", "--seconds", "0"]
    return CliRunner().invoke(app, [*arguments, *options], catch_exceptions=False).stdout


def test_batches_grow_tenfold_with_the_book_and_without(task):
    lines = json.loads(invoke(task, "--only", "batch", "--json"))["groups"]["batch"]
    assert [(line["book"], line["rows"], line["from the book"]) for line in lines] == [
        *(("on", 10, 1), ("on", 100, 1), ("off", 10, 0), ("off", 100, 0))
    ]
    assert lines[1]["x a tenth"] == pytest.approx(lines[1]["ms a call"] / lines[0]["ms a call"])


def test_the_text_report_has_a_table_for_a_group(task):
    name, header, line = invoke(task, "--only", "reverse").splitlines()[-3:]
    assert (name, header.split()[:2]) == ("reverse", ["book", "calls"])
    assert line.split()[:2] == ["on", "100"]


@pytest.mark.parametrize(("group", "message"), [("peak", "needs --run"), ("x", "one of geocode")])
def test_a_group_that_cannot_run_is_refused(task, group, message):
    with pytest.raises(HagmError, match=message):
        invoke(task, "--only", group)
