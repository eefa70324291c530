"""A driver library for /dev/ethosu0, of raw ioctls. It knows nothing of ethosud."""

import fcntl
import mmap
import os
import select
import struct

OK, ERROR, RUNNING, REJECTED, ABORTED = range(5)
# NETWORK_INFO, INFERENCE_CREATE, INFERENCE_STATUS, and the slots for events.
REQUESTS = {
    "arm": (0x80A80121, 0x80AC0130, 0x80500131, 8),
    "nxp": (0x862C0121, 0x80A00130, 0x80300131, 4),
    "nxp-invoke": (0x862C0121, 0x81B00130, 0x80300131, 4),
}


def words(*values, count=0):
    return struct.pack(f"<{len(values)}I", *values).ljust(4 * count, b"\0")


def unpack(data, offset, count):
    return list(struct.unpack_from(f"<{count}I", data, offset))


class File:
    def __init__(self, fd):
        self.fd = fd

    def close(self):
        os.close(self.fd)

    def call(self, request, data=b""):
        """The result, and the argument afterwards."""
        argument = bytearray(data.ljust(request >> 16 & 0x3FFF, b"\0"))
        return fcntl.ioctl(self.fd, request, argument), bytes(argument)


class Device(File):
    def __init__(self, kernel):
        super().__init__(os.open("/dev/ethosu0", os.O_RDWR | os.O_NONBLOCK))
        self.kernel = kernel

    def capabilities(self):
        return unpack(self.call(0x80340102)[1], 0, 13)


class Buffer(File):
    """Its window covers the contents. Without any, it has `capacity` bytes of room."""

    def __init__(self, device, contents=b"", capacity=0):
        capacity = capacity or len(contents)
        super().__init__(device.call(0x80040110, words(capacity))[0])
        self.data = mmap.mmap(self.fd, capacity)
        self.fill(contents)

    def close(self):
        self.data.close()
        super().close()

    def fill(self, contents):
        self.data[: len(contents)] = contents
        self.call(0x80080111, words(0, len(contents)))

    def window(self):
        offset, size = unpack(self.call(0x40080112)[1], 0, 2)
        return self.data[offset : offset + size]


class Network(File):
    def __init__(self, device, buffer):
        super().__init__(device.call(0x80080120, words(1, buffer.fd))[0])
        self.kernel = device.kernel

    def info(self):
        """The description, and for the inputs and the outputs a list of dicts."""
        info = self.call(REQUESTS[self.kernel][0])[1]

        def side(start):
            [count] = unpack(info, start, 1)
            sizes = unpack(info, start + 4, count)
            if self.kernel == "arm":
                return [{"size": size} for size in sizes]
            types, offsets, ranks = (unpack(info, start + at, count) for at in (68, 132, 196))
            shapes = [unpack(info, start + 260 + 32 * i, ranks[i]) for i in range(count)]
            keys = ("size", "type", "offset", "shape")
            return [
                dict(zip(keys, row, strict=True))
                for row in zip(sizes, types, offsets, shapes, strict=True)
            ]

        starts = (32, 100) if self.kernel == "arm" else (36, 808)
        return info[:32].rstrip(b"\0").decode(), *map(side, starts)


class Inference(File):
    """It starts at once."""

    def __init__(self, network, inputs, outputs=(), mode=0, offsets=(0, 0), events=(), cycles=0):
        self.kernel = network.kernel
        _, create, self.status_request, self.slots = REQUESTS[self.kernel]
        request = b"".join(
            words(len(side), *(buffer.fd for buffer in side), count=17)
            for side in (inputs, outputs)
        )
        request += words(*offsets, count=68) * (self.kernel == "nxp-invoke")
        request += words(mode) * (self.kernel != "arm")
        request += words(*events, count=self.slots) + words(cycles)
        super().__init__(network.call(create, request)[0])
        if self.kernel == "nxp-invoke":
            self.invoke()

    def invoke(self):
        self.call(0x80300133)

    def ended(self, timeout_ms=None):
        poller = select.poll()
        poller.register(self.fd)
        events = poller.poll(timeout_ms)
        assert events in ([], [(self.fd, select.POLLIN)]), events
        return bool(events)

    def status(self):
        return unpack(self.call(self.status_request)[1], 0, 1)[0]

    def wait(self):
        self.ended()
        return self.status()

    def counts(self):
        """The events' counts, and the cycles."""
        result = self.call(self.status_request)[1]
        return unpack(result, 8 + 4 * self.slots, self.slots), unpack(result, len(result) - 8, 1)[0]

    def cancel(self):
        return unpack(self.call(0x80040132)[1], 0, 1) == [OK]
