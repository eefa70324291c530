"""A client that begins requests and never finishes them, which no gRPC library would do."""

import socket
import struct

DATA, HEADERS, RESET, SETTINGS, PING, GO_AWAY, WINDOW_UPDATE = 0, 1, 3, 4, 6, 7, 8
ACK, END_HEADERS = 1, 4
FRAME_BYTES = 16384
FIRST_WINDOW = 65535
CALL = {
    ":method": "POST",
    ":scheme": "http",
    ":path": "/ethosu.v1.Ethosu/LoadNetwork",
    ":authority": "localhost",
    "content-type": "application/grpc",
    "te": "trailers",
}


class Hoarder:
    """As much of HTTP/2 as it takes."""

    def __init__(self, path):
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.connect(str(path))
        self._input = self._socket.makefile("rb")
        self._socket.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
        self._send(SETTINGS, 0, 0, b"")
        self._next_stream = 1
        self._windows = {0: FIRST_WINDOW}
        self.dropped = 0  # The requests that the server has thrown away.

    def close(self):
        self._input.close()
        self._socket.close()

    def begin_request(self, size):
        """Sends all but the last byte, unless the server drops some request first."""
        try:
            if not self.dropped:
                self._send_most_of(size)
        except (ConnectionError, struct.error):  # Newer releases of gRPC drop the connection.
            self.dropped += 1

    def _send_most_of(self, size):
        stream, self._next_stream = self._next_stream, self._next_stream + 2
        fields = [bytes([0, len(k), *k.encode(), len(v), *v.encode()]) for k, v in CALL.items()]
        self._send(HEADERS, END_HEADERS, stream, b"".join(fields))
        self._windows[stream] = FIRST_WINDOW
        self._send_data(stream, struct.pack(">BI", 0, size + 1))
        while size and not self.dropped:
            if room := min(size, FRAME_BYTES, self._windows[0], self._windows[stream]):
                self._send_data(stream, bytes(room))
                size -= room
            else:
                self._receive()

    def _send(self, kind, flags, stream, payload):
        header = len(payload).to_bytes(3) + struct.pack(">BBI", kind, flags, stream)
        self._socket.sendall(header + payload)

    def _send_data(self, stream, payload):
        self._send(DATA, 0, stream, payload)
        for window in (0, stream):
            self._windows[window] -= len(payload)

    def _receive(self):
        size = int.from_bytes(self._input.read(3))
        kind, flags, stream = struct.unpack(">BBI", self._input.read(6))
        payload = self._input.read(size)
        if kind == WINDOW_UPDATE:
            self._windows[stream] += int.from_bytes(payload)
        elif kind == PING and not flags & ACK:
            self._send(PING, ACK, 0, payload)
        elif kind in (RESET, GO_AWAY):
            self.dropped += 1
