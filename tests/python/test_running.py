"""`Model.run` and `Session`."""

import gc
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from testing.closeness import assert_agree
from testing.command import output_of
from testing.examples import INT8_MODEL, TORCH_MODEL
from testing.pytorch import Function
from torch import nn

import strop

FORMS = {
    "float64": lambda x: x.astype(np.float64),
    "big-endian": lambda x: x.astype(">f4"),
    "Fortran order": np.asfortranarray,
    "strided": lambda x: np.repeat(x, 2, axis=2)[..., ::2],
    "read-only and misaligned": lambda x: np.frombuffer(b" " + x.tobytes(), "f4", -1, 1).reshape(
        x.shape
    ),
    "lists": lambda x: x.tolist(),
    "a tensor with a gradient": lambda x: torch.tensor(x, requires_grad=True),
}


class RunningSum(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.ones(2))

    def forward(self, x):
        self.total.add_(x)
        return self.total * 2


@pytest.mark.parametrize("form", FORMS)
def test_arrays_as_people_have_them(gestures, gestures_in_torch, samples, form):
    assert_agree(gestures.run(FORMS[form](samples[0])), gestures_in_torch(samples[0]))


@pytest.mark.parametrize("target", ["host", "cortex-m4"])
def test_bad_arrays(gestures, samples, target):
    x = samples[0]
    for inputs, cause in [
        ((), "has 1 input"),
        ((x, x), "has 1 input"),
        ((x[0, 1:],), r"input 0: its shape is \[2,128\]"),
        ((x.astype(complex),), "input 0: .* not real numbers"),
        ((x.astype("M8[s]"),), "input 0: .* not real numbers"),
        ((None,), "input 0: .* not real numbers"),
    ]:
        with pytest.raises(strop.Error, match=cause):
            gestures.run(*inputs, target=target)


def test_cortex_m_gives_tflite_micro_s_bytes(shapes):
    from tflite_micro.python.tflite_micro import runtime

    image = np.random.default_rng(0).integers(-128, -60, shapes.inputs[0].shape, np.int8)
    peer = runtime.Interpreter.from_file(str(INT8_MODEL))
    peer.set_input(image, 0)
    peer.invoke()
    for target in ("host", "cortex-m4"):
        assert_agree(shapes.run(image, target=target), [peer.get_output(0)])


def test_a_warning_points_at_the_caller(shapes):
    with pytest.warns(UserWarning, match="input 0: 100% of its elements lie outside") as caught:
        shapes.run(np.full(shapes.inputs[0].shape, 255.0))
    assert [warning.filename for warning in caught] == [__file__]


def test_only_a_session_keeps_state():
    frames = torch.arange(6.0).reshape(3, 2)
    model = strop.load(RunningSum(), frames[0])
    peer = RunningSum()
    expected = np.stack([peer(frame) for frame in frames])

    session = strop.Session(model)
    for _ in range(2):
        assert_agree([session.run(frame)[0] for frame in frames], expected)
        assert_agree(model.run(frames[0]), expected[:1])
        session.reset()
    assert_agree(model.run(frames, frames=True), [expected])


def test_sessions_and_outputs_own_what_they_need(gestures_in_torch, samples):
    session = strop.Session(strop.load(TORCH_MODEL), threads=2, prefer="xnnpack")
    gc.collect()
    first = session.run(samples[0])
    session.run(samples[1])[0][:] = 0
    del session
    assert_agree(first, gestures_in_torch(samples[0]))


def test_threads_may_share(gestures, gestures_in_torch, samples):
    expected = [gestures_in_torch(sample)[0] for sample in samples] * 20
    with ThreadPoolExecutor(4) as pool:
        for shared in (gestures, strop.Session(gestures)):
            assert_agree([y for (y,) in pool.map(shared.run, [*samples] * 20)], expected)


def test_the_gil_is_released(gestures, samples):
    """With switching all but off, another thread can run only if a call lets go of the GIL."""
    session = strop.Session(gestures, prefer="reference")
    go, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: go.wait() and ran.set())
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        assert not ran.is_set()
        assert any(session.run(samples[0]) and ran.is_set() for _ in range(5000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def passes_in_a_forked_child(check):
    child = os.fork()
    if child == 0:
        status = 1
        try:
            signal.alarm(60)
            check()
            status = 0
        finally:
            os._exit(status)
    return os.waitpid(child, 0)[1] == 0


def test_after_fork(gestures, samples):
    sessions = [strop.Session(gestures, threads=count) for count in (1, 2)]
    expected = sessions[0].run(samples[0])

    def check():
        assert_agree(sessions[0].run(samples[0]), expected)
        with pytest.raises(strop.Error, match="Make a new session after fork"):
            sessions[1].run(samples[0])
        sessions.clear()
        gc.collect()

    assert passes_in_a_forked_child(check)


def test_fork_while_another_thread_runs_the_session(gestures, samples):
    session = strop.Session(gestures, prefer="reference")
    stop = threading.Event()

    def keep_running():
        while not stop.is_set():
            session.run(samples[0])

    def is_refused():
        with pytest.raises(strop.Error, match="Make a new session after fork"):
            session.run(samples[0])

    with ThreadPoolExecutor() as pool:
        pool.submit(keep_running)
        caught_it_running = any(passes_in_a_forked_child(is_refused) for _ in range(200))
        stop.set()
    assert caught_it_running


def test_exit_while_a_daemon_thread_runs():
    script = """
import sys, threading, time, numpy, strop
model = strop.load(sys.argv[1])
def keep_running():
    while True:
        model.run(numpy.zeros(model.inputs[0].shape))
threading.Thread(target=keep_running, daemon=True).start()
time.sleep(0.1)
"""
    environment = os.environ | {"PYTHONPATH": str(Path(strop.__file__).parents[1])}
    assert output_of(sys.executable, "-c", script, TORCH_MODEL, env=environment) == ""


def test_a_signal_s_handler_ends_a_long_job():
    """Left to finish, the job would take many minutes."""
    model = strop.load(Function(lambda _, x: (x * torch.arange(1e6)).sin().sum()), torch.ones(1))

    def give_up(*_):
        raise TimeoutError

    previous = signal.signal(signal.SIGALRM, give_up)
    signal.alarm(1)
    with pytest.raises(TimeoutError):
        model.run(np.ones((100_000, 1), np.float32), frames=True)
    signal.signal(signal.SIGALRM, previous)
