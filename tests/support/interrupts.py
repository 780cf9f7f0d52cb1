"""Ctrl-C after so much processor time, so that a busy machine changes nothing."""

import signal
import threading
import time
from contextlib import contextmanager


@contextmanager
def _by_timer(seconds):
    handler = signal.signal(signal.SIGPROF, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)


@contextmanager
def _by_thread(seconds):
    """Windows has no such timer, and delivers a real Ctrl-C on a new thread too."""
    due, is_over = time.process_time() + seconds, threading.Event()

    def press():
        while not is_over.wait(0.01):
            if time.process_time() > due:
                signal.raise_signal(signal.SIGINT)
                return

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    thread = threading.Thread(target=press)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()
        signal.signal(signal.SIGINT, handler)


ctrl_c_after = _by_timer if hasattr(signal, "setitimer") else _by_thread
