"""A daemon that serves a folder, to an administrator and to a guest."""

import hashlib
import tempfile
from pathlib import Path

import grpc

from tests.daemon.bare_client import Client, eventually
from tests.support.programs import Daemon


def sha256(model):
    return hashlib.sha256(model).hexdigest()


class Served:
    """`models` has each file's bytes by name. `top` and `guest` are lines of configuration."""

    def __init__(self, stubs, models, *flags, top="", guest=""):
        self._stubs = stubs
        # A socket's path has at most 107 bytes.
        self._root = tempfile.TemporaryDirectory(prefix="served-")
        self.root = Path(self._root.name)
        self.folder = self.root / "models"
        self.folder.mkdir()
        for name, model in models.items():
            self.file(name).write_bytes(model)
        self.guest_address = f"unix:{self.root}/guest"
        (self.root / "ethosud.toml").write_text(f"""
            {top}
            [[account]]
            name = "guest"
            {guest}
            [[listener]]
            address = "{self.guest_address}"
            account = "guest"
        """)
        device = [] if "--device" in flags else ["--device", "none"]
        config = ["--config", self.root / "ethosud.toml"]
        self.daemon = Daemon(*config, "--models", self.folder, *device, *flags)
        self.watcher = self.connect()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self._root, self.daemon:
            assert self.daemon.stop() == 0, self.daemon.log()

    def connect(self, guest=False):
        """A client with a connection of its own."""
        address = self.guest_address if guest else self.daemon.address
        channel = grpc.insecure_channel(address, [("grpc.use_local_subchannel_pool", 1)])
        return Client(self._stubs, channel)

    def file(self, name):
        return self.folder / f"{name}.tflite"

    def state(self, name):
        listed = self.watcher.GetCapabilities().served_models
        return next((model for model in listed if model.name == name), None)

    def put(self, name, model):
        """Replaces a file as installers do."""
        (self.root / "new").write_bytes(model)
        (self.root / "new").rename(self.file(name))

    def await_serving(self, name, model):
        eventually(lambda: self.state(name).model_hash == sha256(model))

    def update(self, name, model):
        self.put(name, model)
        self.await_serving(name, model)
