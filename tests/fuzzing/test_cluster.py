import json
import os
import signal
from functools import partial

import pytest
from distributed import Client, LocalCluster

import kernels
from polyir import PolyirError
from polyir.support import spreading
from polyir.testing import fuzz
from polyir.testing.generator import numbered_program
from support.running import check_by_running, cli, optimized


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        local_directory=str(tmp_path_factory.mktemp("dask")),
    ) as started:
        yield started


@pytest.mark.long
def test_killing_a_worker_changes_nothing(cluster):
    with Client(cluster) as client:
        victim = min(client.run(os.getpid).values())
        finished = []

        def kill_in_mid_run(amount):
            finished.append(amount)
            if len(finished) == 1:
                os.kill(victim, signal.SIGKILL)

        address = cluster.scheduler_address
        report = fuzz(programs=80, seed=5, scheduler=address, progress=kill_in_mid_run)
        assert victim not in client.run(os.getpid).values()
    assert report.programs == 80
    assert report == fuzz(programs=80, seed=5)


@pytest.mark.long
def test_prove_on_a_cluster(cluster, tmp_path):
    text = "func.func @f(%x: i32, %y: i32) -> i32 {{ %r = arith.{} : i32 return %r : i32 }}"
    for folder, operands in (("a", "%x, %y"), ("b", "%y, %x")):
        (tmp_path / folder).mkdir()
        for name in ("addi", "subi"):
            (tmp_path / folder / f"{name}.mlir").write_text(text.format(f"{name} {operands}"))
    folders, address = (tmp_path / "a", tmp_path / "b"), cluster.scheduler_address
    done = cli("prove", *folders, "--json", "--scheduler", address)
    verdicts = {each["file"]: each["verdict"] for each in map(json.loads, done.stdout.splitlines())}
    assert (done.returncode, verdicts) == (1, {"addi.mlir": "proved", "subi.mlir": "different"})


@pytest.mark.long
def test_analyze_on_a_cluster(cluster):
    text = kernels.module(4, seed=0)
    done = cli("analyze", "-", "--scheduler", cluster.scheduler_address, stdin=text)
    assert (done.returncode, done.stdout) == (0, cli("analyze", "-", stdin=text).stdout)


def test_opt_on_a_cluster(cluster, tmp_path):
    files = [tmp_path / f"{number}.mlir" for number in range(4)]
    for number, path in enumerate(files):
        path.write_text(numbered_program(0, number))
    done = cli("opt", *files, "--scheduler", cluster.scheduler_address)
    assert (done.returncode, done.stdout) == (0, cli("opt", *files).stdout)


@pytest.mark.long
@pytest.mark.parametrize("workers", [0, 1], ids=["never there", "lost"])
def test_a_cluster_without_workers_is_an_error(tmp_path, monkeypatch, caplog, workers):
    monkeypatch.setattr(spreading, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(spreading, "_WORKER_SECONDS", 3)
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    with LocalCluster(n_workers=workers, threads_per_worker=1, **options) as own:
        with pytest.raises(PolyirError, match="has had no workers"):
            fuzz(seconds=100, scheduler=own.scheduler_address, progress=lambda _: own.scale(0))
        assert "has no workers; waiting" in caplog.text
        monkeypatch.setattr(spreading, "_WORKER_SECONDS", 1000)
        with pytest.raises(PolyirError, match="has had no workers"):
            fuzz(seconds=0.1, scheduler=own.scheduler_address)


@pytest.mark.long
def test_a_check_on_a_cluster_reports_what_one_job_does(cluster):
    text = kernels.module(3, seed=1, families=["cyclic_banks"])
    check = partial(check_by_running, text, optimized(text), trials=4)
    assert check(scheduler=cluster.scheduler_address) == check()
