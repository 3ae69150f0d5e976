"""Queues and events. A command has its effect at once, unless a user event holds it up.

In simulated time it follows only what its queue and its events say.
"""

from collections.abc import Callable, Sequence
from enum import IntEnum

from explorer.programs import commands
from explorer.programs.commands import Moment, Stream, latest
from explorer.programs.opencl.calls import Uint, counted, entry
from explorer.programs.opencl.devices import QUEUE_PROPERTIES
from explorer.programs.opencl.objects import Context, DeviceId, Driver, Object, uint, words
from explorer.programs.opencl.status import Refusal, Status, require
from explorer.programs.transport import Again

COMPLETE, RUNNING, SUBMITTED, QUEUED = range(4)  # an event's state; a failed command's is negative
_OUT_OF_ORDER, _PROFILING = 1, 2
_QUEUE_PROPERTIES_QUERY = 0x1093
_EXECUTION_STATUS = 0x11D3
_QUEUE_PRIORITY = 0x1096
_HIGH, _MEDIUM, _LOW = 1, 2, 4
_PRIORITIES = (_LOW, _MEDIUM, _HIGH)


class Command(IntEnum):
    NDRANGE_KERNEL = 0x11F0
    TASK = 0x11F1
    READ_BUFFER = 0x11F3
    WRITE_BUFFER = 0x11F4
    COPY_BUFFER = 0x11F5
    READ_IMAGE = 0x11F6
    WRITE_IMAGE = 0x11F7
    COPY_IMAGE = 0x11F8
    COPY_IMAGE_TO_BUFFER = 0x11F9
    COPY_BUFFER_TO_IMAGE = 0x11FA
    MAP_BUFFER = 0x11FB
    MAP_IMAGE = 0x11FC
    UNMAP_MEM_OBJECT = 0x11FD
    MARKER = 0x11FE
    READ_BUFFER_RECT = 0x1201
    WRITE_BUFFER_RECT = 0x1202
    COPY_BUFFER_RECT = 0x1203
    USER = 0x1204
    BARRIER = 0x1205
    MIGRATE_MEM_OBJECTS = 0x1206
    FILL_BUFFER = 0x1207
    FILL_IMAGE = 0x1208


class Queue(Object):
    invalid = Status.INVALID_COMMAND_QUEUE

    def __init__(self, context: Context, properties: int, priority: int = _MEDIUM) -> None:
        require(
            properties <= QUEUE_PROPERTIES, Status.INVALID_VALUE, f"{properties:#x} are no queue properties"
        )
        super().__init__(context.driver, context)
        self.context, self.properties = context, properties
        self.failure: Refusal | None = None  # of a command that was held up, for `clFinish` to report
        self.is_out_of_order = bool(properties & _OUT_OF_ORDER)
        self.stream = Stream(priority=_PRIORITIES.index(priority))  # out of order, it has only the barriers
        self.all_work: Moment = frozenset()
        self.driver.queues.add(self)

    def destroy(self) -> None:
        self.driver.queues.remove(self)

    def stream_for(self, event: "Event") -> Stream:
        """The stream to put this command in, made to wait for all that the command must follow."""
        stream = self.stream
        if self.is_out_of_order and event.command != Command.BARRIER:
            stream = Stream(priority=stream.priority, tail=stream.tail)
        if event.command in (Command.MARKER, Command.BARRIER) and not event.needs:
            stream.wait_for(self.all_work)
        stream.wait_for(*(each.ended for each in event.needs))
        return stream

    @property
    def unfinished(self) -> list["Event"]:
        return [event for event in self.driver.waiting if event.queue is self]

    def check_shares_context(self, *others: Object) -> None:
        for other in others:
            reason = f"the {type(other).__name__.lower()} belongs to another context than the queue"
            require(getattr(other, "context", None) is self.context, Status.INVALID_CONTEXT, reason)

    def enqueue(
        self,
        command: Command,
        waits: tuple[int, int, int],
        action: Callable[[], object] = lambda: None,
        uses: Sequence[Object] = (),
        blocking: int = False,
    ) -> None:
        """`waits` are the last words of a `clEnqueue...`: a count, its events, and where its own goes."""
        driver, (count, events, event_out) = self.driver, waits
        needs = driver.find_all(Event, count, events, Status.INVALID_EVENT_WAIT_LIST)
        self.check_shares_context(*needs, *uses)
        follows = self.unfinished
        if not self.is_out_of_order:
            follows = follows[-1:]
        elif needs or command not in (Command.MARKER, Command.BARRIER):
            follows = [event for event in follows if event.command == Command.BARRIER]
        if blocking:
            _wait(needs + follows)
            _check_succeeded(needs)
        event = Event(self.context, command, self)
        event.action, event.needs, event.follows, event.uses = action, needs, follows, uses
        for each in (event, *uses):
            each.hold()
        if not event.is_ready:
            driver.waiting.append(event)
        elif failure := event.run():
            event.release()
            raise failure
        if blocking:
            driver.host.wait_for(event.ended)
        driver.put(event_out, words(event.handle))
        if not event_out:
            event.release()


class Event(Object):
    invalid = Status.INVALID_EVENT

    def __init__(self, context: Context, command: Command, queue: Queue | None = None) -> None:
        super().__init__(context.driver, queue or context)
        self.context, self.command, self.queue = context, command, queue
        self.state = QUEUED if queue else SUBMITTED
        self.queued = self.submitted = self.ended = self.driver.host.tail
        self.first: commands.Command | None = None  # of the launches and copies that it stands for
        self.callbacks: list[tuple[int, int, int]] = []  # each a state, a function and its data
        self.action: Callable[[], object] = lambda: None
        self.needs: Sequence[Event] = ()  # it fails if one of these does
        self.follows: Sequence[Event] = ()
        self.uses: Sequence[Object] = ()

    @property
    def is_ready(self) -> bool:
        return all(event.state <= COMPLETE for event in (*self.needs, *self.follows))

    @property
    def times(self) -> list[float]:
        """When it was queued, submitted, started and ended."""
        queued, submitted, ended = map(
            self.driver.session.timeline.seconds_at, (self.queued, self.submitted, self.ended)
        )
        return [queued, submitted, self.first.start if self.first else ended, ended]

    def run(self) -> Refusal | None:
        """Gives what went wrong in the command itself."""
        assert self.queue
        driver, stream, failure = self.driver, self.queue.stream_for(self), None
        state: int = COMPLETE
        with driver.session.timeline.on(stream, driver.host, driver.may_overlap) as turn:
            if any(event.state < COMPLETE for event in self.needs):
                state = Status.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
            else:
                try:
                    self.action()
                except Refusal as refusal:
                    failure, state = refusal, refusal.status
        self.submitted, self.first, self.ended = driver.host.tail, turn.first, stream.tail
        self.queue.all_work = latest(self.queue.all_work, self.ended)
        self.reach(state)
        uses, self.action, self.needs, self.follows, self.uses = self.uses, lambda: None, (), (), ()
        for each in (*uses, self):
            each.let_go()
        return failure

    def reach(self, state: int) -> None:
        self.state = state
        for awaited, function, data in sorted(self.callbacks, key=lambda each: -each[0]):
            if state <= awaited:
                self.driver.call_back(
                    function, self.handle, state if state < 0 else awaited, data, about=self
                )
        self.callbacks = [each for each in self.callbacks if state > each[0]]


def _wait(events: Sequence[Event]) -> None:
    """Only another of the program's threads can end the wait, by setting a user event."""
    if any(event.state > COMPLETE for event in events):
        raise Again


def _check_succeeded(events: Sequence[Event]) -> None:
    require(all(each.state == COMPLETE for each in events), Status.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)


@entry("clCreateCommandQueue")
def create_queue(driver: Driver, context: Context, device: DeviceId, properties: int) -> Queue:
    return Queue(context, properties)


@entry("clCreateCommandQueueWithProperties")
def create_queue_with_properties(driver: Driver, context: Context, device: DeviceId, address: int) -> Queue:
    """It is of OpenCL 2.0, but programs call it without asking, as the headers deprecate the older call."""
    properties = driver.read_properties(address)
    given = dict(zip(properties[::2], properties[1::2], strict=True))
    bits, priority = given.pop(_QUEUE_PROPERTIES_QUERY, 0), given.pop(_QUEUE_PRIORITY, _MEDIUM)
    require(not given, Status.INVALID_VALUE, "there are no queues on the device")
    require(priority in _PRIORITIES, Status.INVALID_VALUE, f"{priority:#x} is no priority")
    return Queue(context, bits, priority)


@entry("clGetCommandQueueInfo")
def queue_info(driver: Driver, queue: Queue, query: Uint, room: int, value: int, size: int) -> None:
    answers = {
        0x1090: words(queue.context.handle),
        0x1091: words(driver.device.handle),
        0x1092: uint(queue.references),
        _QUEUE_PROPERTIES_QUERY: words(queue.properties),
    }
    driver.answer(answers, query, room, value, size)


@entry("clFlush")
def flush(driver: Driver, queue: Queue) -> None:
    """Nothing to do: commands start without a flush."""


@entry("clFinish")
def finish(driver: Driver, queue: Queue) -> None:
    _wait(queue.unfinished)
    driver.host.wait_for(queue.all_work)
    failure, queue.failure = queue.failure, None
    if failure:
        raise failure


@entry("clEnqueueMarkerWithWaitList")
def marker(driver: Driver, queue: Queue, count: Uint, events: int, event_out: int) -> None:
    queue.enqueue(Command.MARKER, (count, events, event_out))


@entry("clEnqueueBarrierWithWaitList")
def barrier(driver: Driver, queue: Queue, count: Uint, events: int, event_out: int) -> None:
    queue.enqueue(Command.BARRIER, (count, events, event_out))


@entry("clEnqueueMarker")
def plain_marker(driver: Driver, queue: Queue, event_out: int) -> None:
    require(event_out, Status.INVALID_VALUE, "there is no place for the event")
    queue.enqueue(Command.MARKER, (0, 0, event_out))


@entry("clEnqueueBarrier")
def plain_barrier(driver: Driver, queue: Queue) -> None:
    queue.enqueue(Command.BARRIER, (0, 0, 0))


@entry("clEnqueueWaitForEvents")
def barrier_for_events(driver: Driver, queue: Queue, count: Uint, events: int) -> None:
    require(driver.find_all(Event, count, events), Status.INVALID_VALUE, "no event is given")
    queue.enqueue(Command.BARRIER, (count, events, 0))


@entry("clWaitForEvents")
def wait_for_events(driver: Driver, count: Uint, address: int) -> None:
    events = driver.find_all(Event, count, address)
    require(events, Status.INVALID_VALUE, "no event is given")
    contexts = {event.context for event in events}
    require(len(contexts) == 1, Status.INVALID_CONTEXT, "the events belong to several contexts")
    _wait(events)
    driver.host.wait_for(*(each.ended for each in events))
    _check_succeeded(events)


@entry("clCreateUserEvent")
def create_user_event(driver: Driver, context: Context) -> Event:
    return Event(context, Command.USER)


@entry("clSetUserEventStatus")
def set_user_event(driver: Driver, event: Event, bits: Uint) -> None:
    state = bits - (bits >> 31 << 32)
    require(event.command == Command.USER, Status.INVALID_EVENT, "it is not a user event")
    require(state <= COMPLETE, Status.INVALID_VALUE, "the status must be CL_COMPLETE or negative")
    require(event.state > COMPLETE, Status.INVALID_OPERATION, "its status has been set before")
    event.ended = driver.host.tail
    event.reach(state)
    # A command waits only for older ones, so one pass runs all that can run.
    for each in driver.waiting:
        if each.is_ready and (failure := each.run()) and each.queue:
            each.queue.failure = failure
    driver.waiting = [each for each in driver.waiting if each.state > COMPLETE]


@entry("clSetEventCallback")
def set_event_callback(driver: Driver, event: Event, state: Uint, function: int, data: int) -> None:
    require(function, Status.INVALID_VALUE, "the callback is null")
    require(state <= SUBMITTED, Status.INVALID_VALUE, f"{state} is no status for a callback")
    event.callbacks.append((state, function, data))
    event.reach(event.state)


@entry("clGetEventInfo")
def event_info(driver: Driver, event: Event, query: Uint, room: int, value: int, size: int) -> None:
    if query == _EXECUTION_STATUS:  # if it says that the command is complete, the time for that has passed
        driver.host.wait_for(event.ended)
    answers = {
        0x11D0: words(event.queue.handle if event.queue else 0),
        0x11D1: uint(event.command),
        0x11D2: uint(event.references),
        _EXECUTION_STATUS: uint(event.state),
        0x11D4: words(event.context.handle),
    }
    driver.answer(answers, query, room, value, size)


@entry("clGetEventProfilingInfo")
def profiling_info(driver: Driver, event: Event, query: Uint, room: int, value: int, size: int) -> None:
    unavailable = Status.PROFILING_INFO_NOT_AVAILABLE
    require(event.queue and event.state == COMPLETE, unavailable)
    is_profiled = event.queue and event.queue.properties & _PROFILING
    require(is_profiled, unavailable, "the queue was made without CL_QUEUE_PROFILING_ENABLE")
    driver.host.wait_for(event.ended)
    answers = {0x1280 + index: words(round(seconds * 1e9)) for index, seconds in enumerate(event.times)}
    driver.answer(answers, query, room, value, size)


counted("CommandQueue", Queue)
counted("Event", Event)
