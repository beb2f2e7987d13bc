# ruff: noqa: F811
import itertools
import signal
import socket
import sys
import threading
import time
from pathlib import Path

import pytest
import xarray as xr
from obstore.store import S3Store
from zarr.storage import ObjectStore

import dicesim
from dicesim.store import bucket as bucket_module
from dicesim.store import s3
from dicesim.store.locations import open_storage
from dicesim.store.storage import StorageError
from tests.s3 import ON_MINIO, bucket, make_bucket, minio, relay, s3_endpoint  # noqa: F401
from tests.support import dice, finish, start, sweep_file, wait_for_saved_work, wait_until

pytestmark = pytest.mark.slow

OLD = {"zarr.json": b"old", "a/zarr.json": b"old", "a/c/0": b"old", "a/c/1": b"old", "b/c/0": b"old"}
NEW = {"zarr.json": b"new", "a/zarr.json": b"new", "a/c/0": b"new", "z/c/0": b"new"}


def plain_store(bucket, prefix):
    return S3Store(bucket, prefix=prefix, client_options={"allow_http": True})


def objects(bucket, prefix="out/x.zarr"):
    store = plain_store(bucket, prefix)
    return {entry["path"]: bytes(store.get(entry["path"]).bytes()) for entry in store.list().collect()}


def publish(storage, files):
    with storage.replacing("x.zarr") as staged:
        for name, content in files.items():
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            (staged / name).write_bytes(content)


def before_request(storage, number, event):
    """Sends requests one by one, with an event before one of them. Returns a list that notes it."""
    real, count, happened = storage._s3.call_all, itertools.count(), []

    def one(action, request):
        if next(count) == number:
            happened.append(True)
            event()
        return real(action, [request])[0]

    storage._s3.call_all = lambda action, requests: [one(action, request) for request in requests]
    return happened


@pytest.fixture
def silent_server(bucket, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.getsockname()[1]}")
        yield server


def test_every_command_gives_the_same_on_s3_as_in_a_folder(bucket, cli, client):
    there, file = f"s3://{bucket}/my résults/#1/", sweep_file(dice("d6", "2d4"))
    quickly = ("--scheduler", client.scheduler.address, "--no-prefect", "--no-report")
    for out in (there, "here"):
        for command in (("run", file, "--out", out), ("resume", out, "--trials", 3000)):
            done = cli(*command, *quickly)
            assert done.status == 0, done.err
    for command, *options in (
        ("status", "--format", "json"),
        ("query", "--show", "counts"),
        ("best", "--among", "roll"),
        ("replay", "--where", "roll=d6", "--range", "0..9"),
        ("verify",),
    ):
        done = cli(command, there, *options)
        assert (done.status, done.out) == (0, cli(command, "here", *options).out), done.err
    assert dicesim.open(there).identical(dicesim.open("here"))
    assert cli("report", there).status == 0
    stored = objects(bucket, "my résults/#1")
    assert b"<html" in stored["report.html"]
    assert any(name.startswith("figures/") for name in stored)
    assert sorted(path.name for path in Path().iterdir()) == ["here", file]


def test_plain_xarray_reads_it_and_verify_misses_no_lost_chunk(bucket, run, cli):
    returned = run(dice("d6", "2d4"), f"s3://{bucket}")
    store = plain_store(bucket, "total.zarr")
    published = xr.open_zarr(ObjectStore(store, read_only=True)).load()
    assert published["roll"].values.tolist() == ["d6", "2d4"]
    assert published.counts.values.tolist() == returned.counts.values.tolist()
    store.delete("counts/c/0/0")
    done = cli("verify", f"s3://{bucket}")
    assert done.status == 1
    assert "counts has lost a chunk" in done.out + done.err
    store.delete("zarr.json")
    with pytest.raises(FileNotFoundError):
        xr.open_zarr(ObjectStore(store, read_only=True))


def test_a_cut_at_any_request_leaves_a_whole_dataset_or_one_with_no_root(bucket):
    for cut in itertools.count():
        publish(open_storage(f"s3://{bucket}/out"), OLD)
        assert objects(bucket) == OLD
        storage = open_storage(f"s3://{bucket}/out")
        before_request(storage, cut, sys.exit)
        try:
            publish(storage, NEW)
        except SystemExit:
            assert (left := objects(bucket)) in (OLD, NEW) or "zarr.json" not in left
        else:
            break
    assert cut > len(NEW)
    assert objects(bucket) == NEW


def test_a_second_driver_that_publishes_at_any_moment_leaves_no_mixture(bucket, monkeypatch):
    monkeypatch.setattr(bucket_module, "_LONGEST_PAUSE_SECONDS", 0)
    for moment in itertools.count():
        first, second = open_storage(f"s3://{bucket}/out"), open_storage(f"s3://{bucket}/out")
        happened = before_request(first, moment, lambda second=second: publish(second, OLD))
        publish(first, NEW)
        assert objects(bucket) in (OLD, NEW)
        if not happened:
            break
    assert moment > len(NEW)


def test_two_racing_drivers_both_finish(bucket):
    finished = []
    drivers = [
        threading.Thread(target=lambda f=f: finished.append(publish(open_storage(f"s3://{bucket}/out"), f)))
        for f in (OLD, NEW)
    ]
    for driver in drivers:
        driver.start()
    for driver in drivers:
        driver.join()
    assert len(finished) == 2
    assert objects(bucket) in (OLD, NEW)


def test_a_prefix_with_other_files_is_refused_but_its_neighbour_is_not(bucket, run):
    plain_store(bucket, "outer").put("notes.txt", b"mine")
    with pytest.raises(dicesim.DicesimError, match="holds other files, such as notes"):
        run(dice("d6"), f"s3://{bucket}/outer")
    assert open_storage(f"s3://{bucket}/out").names() == []


def check_refusal(done, words):
    assert done.status in (1, 2)
    assert words in done.err
    assert len(done.err) < 300


def test_a_missing_bucket_is_named(bucket, cli):
    check_refusal(cli("status", "s3://absent/x"), "there is no bucket absent")
    with pytest.raises(StorageError, match="no bucket"):
        open_storage("s3://absent/x").read("report.html")


def test_wrong_keys_are_named(bucket, cli, monkeypatch):
    monkeypatch.setattr("moto.settings.INITIAL_NO_AUTH_ACTION_COUNT", 0)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    check_refusal(cli("status", f"s3://{bucket}/x"), "Check AWS_ACCESS_KEY_ID")


@pytest.mark.parametrize("location", ["s3://", "s3:/bucket/x", "s3://bucket/../x", "s3://a b/x"])
def test_a_malformed_location_is_refused(bucket, cli, location):
    check_refusal(cli("status", location), "s3://bucket/prefix")


def test_an_endpoint_that_is_closed_or_malformed_is_named(bucket, cli, monkeypatch, free_port):
    monkeypatch.setitem(s3._RETRIES, "max_retries", 1)
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port}")
    check_refusal(cli("status", f"s3://{bucket}/x"), f"no answer from http://127.0.0.1:{free_port}")
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"127.0.0.1:{free_port}")
    check_refusal(cli("status", f"s3://{bucket}/x"), "AWS_ENDPOINT_URL must be")


def test_a_silent_endpoint_is_given_up(bucket, silent_server, cli, monkeypatch):
    monkeypatch.setattr(s3, "_FIRST_ANSWER_SECONDS", 0.2)
    monkeypatch.setitem(s3._RETRIES, "max_retries", 0)
    check_refusal(cli("status", f"s3://{bucket}/x"), "no answer from")


def test_ctrl_c_ends_a_wait_for_the_server(bucket, silent_server):
    process = start("status", f"s3://{bucket}/x")
    silent_server.settimeout(120)
    with silent_server.accept()[0]:
        process.send_signal(signal.SIGINT)
        assert finish(process, timeout=8).status == 130


def busy_for(seconds):
    until = time.monotonic() + seconds
    return lambda: "503" if time.monotonic() < until else None


@pytest.mark.parametrize("fault", ["503", "stall", "stall in the reply", "cut in the reply"])
def test_every_kind_of_request_is_sent_again_after_a_fault(bucket, relay, monkeypatch, fault):
    monkeypatch.setitem(s3._TIMEOUTS, "read_timeout", "500ms")
    monkeypatch.setitem(s3._RETRIES, "max_retries", 0)
    storage = open_storage(f"s3://{bucket}/out")
    assert storage.names() == []
    for request, answer in (
        (lambda: storage.write("a", b"content"), None),
        (lambda: storage.read("a"), b"content"),
        (storage.names, ["a"]),
        (lambda: storage.delete("a"), None),
    ):
        faults = [fault]
        relay.fault = lambda faults=faults: faults and faults.pop()
        assert request() == answer
        assert not faults
    assert storage.names() == []


def test_a_first_request_that_stalls_is_sent_again(bucket, relay, monkeypatch):
    monkeypatch.setattr(s3, "_FIRST_ANSWER_SECONDS", 4)
    faults = iter(["stall"])
    relay.fault = lambda: next(faults, None)
    assert open_storage(f"s3://{bucket}/out").names() == []


def test_503s_from_the_start_are_waited_out_but_not_for_ever(bucket, relay, cli, monkeypatch, caplog):
    monkeypatch.setattr(s3, "_FIRST_ANSWER_SECONDS", 1)
    monkeypatch.setitem(s3._RETRIES, "max_retries", 0)
    relay.fault = busy_for(1.5)
    assert open_storage(f"s3://{bucket}/out").names() == []
    assert caplog.messages == ["S3 is busy. Trying again for 90 s."]
    monkeypatch.setattr(s3, "_OUTAGE_SECONDS", 0.3)
    relay.fault = lambda: "503"
    check_refusal(cli("status", f"s3://{bucket}/x"), "the server is busy or failing (503)")


@pytest.mark.thorough
def test_zarrs_own_requests_outlast_503s(bucket, relay, run):
    run(dice("d6"), f"s3://{bucket}")
    relay.fault = busy_for(4)
    assert xr.open_zarr(open_storage(f"s3://{bucket}").zarr_store("total.zarr")).counts.sum() == 1000


def start_endless_run(out, client):
    flags = ("--scheduler", client.scheduler.address, "--no-prefect", "--no-report")
    driver = start("run", sweep_file(dice("d6", trials=10**13)), "--out", out, *flags)
    try:
        wait_for_saved_work(driver, out)
    except BaseException:
        driver.kill()
        raise
    return driver


@pytest.mark.parametrize("fault", ["503", "stall"])
@pytest.mark.thorough
def test_ctrl_c_ends_a_run_promptly_during_an_outage(bucket, relay, client, fault):
    driver, seen = start_endless_run(f"s3://{bucket}", client), []
    relay.fault = lambda: seen.append(fault) or fault
    wait_until(lambda: seen)
    driver.send_signal(signal.SIGINT)
    done = finish(driver, timeout=15)
    assert "dicesim resume" in done.err
    assert "Traceback" not in done.err


@pytest.mark.skipif(not ON_MINIO, reason="runs only with DICESIM_TEST_MINIO=1")
def test_a_run_outlasts_a_minute_of_503s_and_a_stall_with_the_real_timeouts(bucket, relay, run):
    requests, busy = itertools.count(), []

    def fault():
        number = next(requests)
        if number == 5:
            busy.append(busy_for(60))
        return (busy and busy[0]()) or (faults.pop() if busy and faults else None)

    faults, relay.fault = ["stall"], fault
    there = run(dice("d6", "2d4"), f"s3://{bucket}")
    assert not faults
    assert there["counts"].equals(run(dice("d6", "2d4"))["counts"])


@pytest.mark.skipif(not ON_MINIO, reason="runs only with DICESIM_TEST_MINIO=1")
def test_a_write_outlasts_a_server_that_is_killed_and_started_again(bucket, tmp_path, monkeypatch, caplog):
    with minio(tmp_path) as port:
        monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint := f"http://127.0.0.1:{port}")
        make_bucket(endpoint, bucket)
        storage = open_storage(f"s3://{bucket}")
        storage.write("before", b"1")
    writer = threading.Thread(target=storage.write, args=("during", b"2"))
    writer.start()
    wait_until(lambda: "S3 did not answer" in caplog.text, 30)
    with minio(tmp_path, port):
        writer.join()
        assert storage.names() == ["before", "during"]


def test_a_missing_extra_is_named(bucket, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "obstore.store", None)
    check_refusal(cli("status", f"s3://{bucket}/x"), "pip install obstore")
