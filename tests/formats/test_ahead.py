import threading

from rosenblatt.formats.ahead import mapped_ahead


def test_results_keep_their_order():
    assert list(mapped_ahead(lambda n: n * n, range(50), 3)) == [n * n for n in range(50)]


def test_an_abandoned_stream_does_not_wait_for_its_threads():
    started = threading.Event()
    release = threading.Event()
    finished = threading.Event()

    def work(number):
        if number == 1:
            started.set()
            release.wait(30)
            finished.set()
        return number

    stream = mapped_ahead(work, range(5), 1)
    assert next(stream) == 0
    started.wait(30)
    stream.close()
    assert not finished.is_set()
    release.set()
