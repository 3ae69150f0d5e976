"""The two calling ends, against a front that does nothing but use the caller's memory."""

import sys
import textwrap
from types import SimpleNamespace

import pytest

from explorer.programs import fronts, toolchain
from explorer.programs.serving import run_command
from explorer.programs.session import Session
from explorer.programs.transport import Again
from explorer.runs.device import Device


class Front:
    is_open = False

    def __init__(self, session, client):
        self.client = client

    def call(self, name, words, data):
        client = self.client
        if name == "reverse":
            client.write(words[0], client.read(*words)[::-1])
        elif name == "copy":
            text = client.string(words[0])
            client.write(address := client.allocate(len(text) + 1), text.upper())
            return address
        elif name == "invoke":
            return client.invoke(*words) + 1
        elif name == "open":
            Front.is_open = True
        elif name == "wait" and not Front.is_open:
            raise Again
        elif name == "bug":
            raise ZeroDivisionError
        return data[::-1] or sum(words)

    def close(self):
        Front.is_open = False


@pytest.fixture
def run(monkeypatch):
    monkeypatch.setitem(sys.modules, "mirror", SimpleNamespace(Front=Front, __spec__=None))
    monkeypatch.setattr(fronts, "FRONTS", {"mirror": "mirror"})
    session = Session(Device("mi100"), print)
    return lambda script, *words: run_command(
        session, [sys.executable, "-c", textwrap.dedent(script), *words]
    )


def test_a_native_caller_serves_memory_callbacks_threads_and_forks(run):
    script = """
        import ctypes as c, os, sys, threading
        library = c.CDLL(sys.argv[1])
        library.explorer_call.restype = c.c_uint64
        def call(name, *words):
            return library.explorer_call(b"mirror", name, len(words), (c.c_uint64 * 8)(*words))
        data = os.urandom(3 << 20)
        buffer = c.create_string_buffer(data)
        call(b"reverse", c.addressof(buffer), len(data))
        assert buffer.raw[:-1] == data[::-1]
        word = c.create_string_buffer(b"wave")
        assert c.string_at(call(b"copy", c.addressof(word))) == b"WAVE"
        nested = c.CFUNCTYPE(c.c_uint64, c.c_uint64)(lambda x: call(b"sum", x, 1 << 40))
        assert call(b"invoke", c.cast(nested, c.c_void_p).value, 5) == (1 << 40) + 6
        threading.Timer(0.05, call, [b"open"]).start()
        call(b"wait")
        if not os.fork():
            os._exit(call(b"sum", 3, 4))
        sys.exit(os.waitstatus_to_exitcode(os.wait()[1]) + call(b"sum", 10, 20))
    """
    assert run(script, str(toolchain.shared_library("transport", []))) == 37


def test_a_python_caller_sends_data_and_serves_its_memory(run):
    script = """
        import ctypes, sys
        from explorer.programs.transport import Connection
        connection, buffer = Connection("mirror"), ctypes.create_string_buffer(b"lanes")
        connection.call("reverse", ctypes.addressof(buffer), 5)
        assert buffer.value == b"senal" and connection.call("echo", data=b"a\\nb").data == b"b\\na"
        sys.exit(connection.call("sum", 40, 2).word)
    """
    assert run(script) == 42


def test_a_fault_in_a_front_is_not_taken_for_the_programs(run):
    with pytest.raises(ZeroDivisionError):
        run("from explorer.programs.transport import Connection; Connection('mirror').call('bug')")
