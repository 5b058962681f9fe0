import threading
from contextlib import ExitStack

from app import worker
from app.jobs import Job, Precedence
from app.service import open_service
from tests.processes import wait_until
from tests.service import sqlite_only


def test_one_replica_does_the_work_and_another_takes_over(service, settings, monkeypatch):
    monkeypatch.setattr(worker, "ELECTION_PAUSE_S", 0.01)
    ran = []
    jobs = [Job(ran.append, 0.01)]
    with open_service(settings) as other, ExitStack() as first:
        first.enter_context(worker.working(service, jobs))
        wait_until(lambda: ran)
        with worker.working(other, jobs):
            wait_until(lambda: len(ran) > 20)
            assert set(ran) == {service}
            first.close()
            wait_until(lambda: other in ran)


@sqlite_only
def test_a_job_that_fails_or_hangs_holds_up_no_other(service, monkeypatch, caplog):
    monkeypatch.setattr(worker, "PAUSE_AFTER_FAILURE_S", 0.01)
    released, ran = threading.Event(), []

    def fails(service):
        ran.append(service)
        raise ZeroDivisionError

    with worker.working(service, [Job(lambda _: released.wait(), 0.01), Job(fails, 60)]):
        wait_until(lambda: len(ran) >= 3)
        released.set()
    assert "fails failed" in caplog.text


@sqlite_only
def test_a_commit_wakes_an_eager_job_and_no_other(service):
    eager, patient = [], []

    def note(_):
        eager.append(service.state(Precedence).is_claimed())

    with worker.working(service, [Job(note, 600, eager=True), Job(patient.append, 600)]):
        wait_until(lambda: eager and patient)
        with service.database.write():
            pass
        wait_until(lambda: len(eager) == 2)
    assert (eager, len(patient)) == ([True, True], 1)
