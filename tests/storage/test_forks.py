"""Every write that is acknowledged is stored, whatever happens to the process's relatives or the store's files."""

import shutil
from pathlib import Path

import pytest

import passdown
from passdown.storage import StoreUnreachable
from tests.runs.story import Tool, run_python


@pytest.mark.parametrize("childs_store", ["store", "passdown.connect(sys.argv[1])"])
def test_a_child_keeps_its_writes_when_its_parent_closes(url, childs_store):
    code = f"""
        import multiprocessing, sys, passdown
        fork = multiprocessing.get_context("fork")
        store = passdown.connect(sys.argv[1])
        store.start("Help", trace_id="run")
        began, closed = fork.Event(), fork.Event()

        def work():
            agent = {childs_store}.run("run").agent("worker")
            agent.find("Before")
            began.set()
            closed.wait()
            for number in range(5):
                agent.find("After")

        child = fork.Process(target=work)
        child.start()
        began.wait()
        store.close()
        closed.set()
        child.join()
        print(child.exitcode)
        """
    assert run_python(code, url) == "0"
    with passdown.connect(url) as store:
        assert (len(store.run("run").entries()), store.verify()) == (7, [])


def test_forking_while_other_threads_write_loses_nothing(tmp_path):
    code = """
        import os, sys, threading, warnings, passdown
        warnings.simplefilter("ignore")
        stores = [passdown.connect(sys.argv[1]) for _ in range(2)]
        run = stores[0].start("Help", trace_id="run")
        def write(store):
            for _ in range(100):
                store.run("run").agent("thread").find("A fact")
        threads = [threading.Thread(target=write, args=[store]) for store in stores]
        for thread in threads:
            thread.start()
        for _ in range(10):
            if not os.fork():
                run.agent("child").find("A fact")
                os._exit(0)
            assert os.wait()[1] == 0
        for thread in threads:
            thread.join()
        print(len(run.entries()), stores[0].verify())
        """
    assert run_python(code, tmp_path / "store.db") == "211 []"


def test_a_fork_that_skips_pythons_hooks_is_refused(tmp_path):
    code = """
        import ctypes, os, sys, passdown
        store = passdown.connect(sys.argv[1])
        if not ctypes.PyDLL(None).fork():
            try:
                store.start("Help")
            except passdown.PassdownError as error:
                print(error, flush=True)
            os._exit(0)
        os.wait()
        """
    assert "connect only after the fork" in run_python(code, tmp_path / "store.db")


def test_a_child_that_ends_leaves_its_parents_temporary_store():
    code = """
        import os, sys, passdown
        run = passdown.connect(":memory:").start("Help")
        if not os.fork():
            sys.exit()
        os.wait()
        print(run.agent("a").find("Still here").id)
        """
    assert run_python(code) == "f1"


@pytest.mark.parametrize("fate", ["file removed", "log removed", "folder made again"])
def test_a_store_that_is_taken_away_stops_every_call(tmp_path, fate):
    path, pay = tmp_path / "data" / "store.db", Tool("pay")
    with passdown.connect(path) as store:
        agent = store.start("Help").agent("a")
        if fate == "folder made again":
            shutil.rmtree(path.parent)
            passdown.connect(path).close()
        else:
            Path(f"{path}-wal" if fate == "log removed" else path).unlink()
        for attempt in (lambda: agent.find("Lost?"), agent.tool(pay), lambda: agent.check("ls")):
            with pytest.raises(StoreUnreachable):
                attempt()
    assert pay.ran == 0
