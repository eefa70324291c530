"""Programs for `ethosu-cli exec` to run. Each function is one, and its result goes to the test."""

import errno
import os
import pickle
import signal
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from tests.exec.driver import OK, Buffer, Device, File, Inference, Network, words


class Model:
    """A whole model, whose tensors are copied from and to buffers."""

    def __init__(self, kernel, model):
        self.device = Device(kernel)
        self.file = Buffer(self.device, model)
        self.network = Network(self.device, self.file)
        self.arenas = [] if kernel == "arm" else [Buffer(self.device, bytes(1 << 21))]

    def start(self, inputs, **options):
        self.inputs = [Buffer(self.device, data) for data in inputs]
        self.outputs = [Buffer(self.device, capacity=t["size"]) for t in self.network.info()[2]]
        # NXP's own library leaves the mode uninitialised.
        return Inference(self.network, self.arenas + self.inputs, self.outputs, 0xDEAD, **options)

    def run(self, inputs):
        inference = self.start(inputs)
        status = inference.wait()
        outputs = [buffer.window() for buffer in self.outputs]
        for file in (inference, *self.inputs, *self.outputs):
            file.close()
        return outputs if status == OK else status


def errno_of(call, *arguments):
    try:
        call(*arguments)
    except OSError as error:
        return errno.errorcode[error.errno]
    return None


def copying(kernel, model, inferences):
    loaded = Model(kernel, model)
    return [loaded.run(inputs) for inputs in inferences]


def in_place(kernel, model, inferences):
    loaded = Model(kernel, model)
    [arena], results, inference = loaded.arenas, [], None
    _, ins, outs = loaded.network.info()
    for inputs in inferences:
        for tensor, data in zip(ins, inputs, strict=True):
            arena.data[tensor["offset"] : tensor["offset"] + tensor["size"]] = data
        if inference and kernel == "nxp-invoke":
            inference.invoke()
        else:
            inference = Inference(loaded.network, [arena])
        assert inference.wait() == OK
        results.append([arena.data[t["offset"] : t["offset"] + t["size"]] for t in outs])
    return results


def by_operator(kernel, plan, inferences):
    """As NXP's delegate runs a model. Places are slices of the arena."""
    device, skip = Device(kernel), 64 if kernel == "nxp-invoke" else 0
    arena = Buffer(device, bytes(skip + plan["arena"]))
    memory = memoryview(arena.data)[skip:]
    table = [Buffer(device, words(0, 0, count=11))] if kernel == "nxp" else []
    steps = []
    for step in plan["steps"]:
        if "payload" in step:
            weights = [Buffer(device, bytes(skip) + step["constants"])] if step["constants"] else []
            step = Network(device, Buffer(device, step["payload"])), [arena, *table, *weights]
        steps.append(step)
    results = []
    for inputs in inferences:
        for place, data in zip(plan["inputs"], inputs, strict=True):
            memory[place] = data
        for step in steps:
            if isinstance(step, dict):
                memory[step["to"]] = bytes(memory[step["from"]]).translate(step["table"])
            elif (status := Inference(*step, mode=1, offsets=(skip, skip)).wait()) != OK:
                return status
        results.append([bytes(memory[place]) for place in plan["outputs"]])
    return results


def describe(kernel, model):
    loaded = Model(kernel, model)
    return loaded.device.capabilities(), *loaded.network.info()


def count(kernel, model, inputs):
    inference = Model(kernel, model).start(inputs, events=(0, 5, 0, 2), cycles=1)
    return inference.wait(), *inference.counts()


def cancel(kernel, model, inputs):
    loaded = Model(kernel, model)
    first, second, third = (loaded.start(inputs) for _ in range(3))
    seen = [first.status(), first.ended(0), second.cancel(), second.wait()]
    seen += [first.cancel(), first.wait()]
    # Closing an inference does not cancel it.
    third.close()
    while not loaded.outputs[0].window():
        time.sleep(0.01)
    return seen, [buffer.window() for buffer in loaded.outputs]


def rewrite(kernel, models):
    """Each model in turn takes the same network's buffer."""
    loaded = Model(kernel, max((model for model, _ in models), key=len))
    results = []
    for model, inputs in models:
        loaded.file.fill(model)
        tensors = [Buffer(loaded.device, data) for data in inputs]
        output = Buffer(loaded.device, capacity=4096)
        assert Inference(loaded.network, tensors, [output]).wait() == OK
        results.append([output.window()])
    return results


def misuse(model, damaged, inputs):
    """Much of this would crash NXP's kernel."""
    loaded = Model("nxp", model)
    device, [arena] = loaded.device, loaded.arenas
    by_index = Network(device, loaded.file)
    by_index.fd = device.call(0x80080120, words(2, 0))[0]
    nonsense = Network(device, Buffer(device, b"no model" * 8))
    return {
        "no buffer": errno_of(Inference, loaded.network, [File(0)]),
        "built-in network": errno_of(Inference, by_index, [arena]),
        "shrinking": errno_of(os.ftruncate, arena.fd, 0),
        "no model": errno_of(nonsense.info),
        "damaged": errno_of(Model("nxp", damaged).network.info),
        "no payload": Inference(nonsense, [arena, Buffer(device, bytes(44))], mode=1).wait(),
        "no table": Inference(nonsense, [arena], mode=1).wait(),
        "no arena": Inference(loaded.network, []).wait(),
        "small arena": Inference(loaded.network, [Buffer(device, b"1")]).wait(),
        "short input": loaded.run([inputs[0][1:]]),
        "another file": errno_of(File(0).call, 0x80040110),
        "afterwards": loaded.run(inputs),
    }


def threads_and_children(kernel, model, inputs):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: copying(kernel, model, [inputs] * 20), range(4)))
    # A child uses what its parent made and has closed since.
    loaded = Model(kernel, model)
    reader, writer = os.pipe()
    if os.fork() == 0:
        os.write(writer, pickle.dumps(loaded.run(inputs)))
        os._exit(0)
    os.close(writer)
    loaded.network.close()
    loaded.file.close()
    return [outputs for each in results for outputs in each] + [pickle.loads(os.read(reader, 4096))]


def let_go(model, inputs, cli):
    """What the daemon and the supervisor hold, as the program lets go of each thing."""

    def held():
        loaded.device.capabilities()  # The answer comes after earlier closings have been seen.
        report = subprocess.run([cli, "info", "--json"], check=True, capture_output=True).stdout
        with open(f"/proc/{os.getppid()}/maps") as maps:
            return report, maps.read().count("ethosu-buffer")

    loaded = Model("arm", model)
    for _ in range(50):
        loaded.run(inputs)
    seen = [held()]
    duplicate = os.dup(loaded.network.fd)
    loaded.network.close()
    seen.append(held())
    os.close(duplicate)
    os.close(loaded.file.fd)
    seen.append(held())
    loaded.file.data.close()
    return [*seen, held()]


def look():
    os.chdir("/dev")
    folder = os.open("/", os.O_DIRECTORY)
    return {
        "write": errno_of(os.open, "ethosu0", os.O_RDWR),
        "at": errno_of(lambda: os.open("dev/../dev/ethosu0", os.O_RDWR, dir_fd=folder)),
        "elsewhere": errno_of(os.open, "/proc/ethosu0", os.O_RDWR),
        "read": errno_of(os.open, "/dev/ethosu0", os.O_RDONLY),
        "access": os.access("/dev/ethosu0", os.R_OK | os.W_OK),
        "stat": os.path.exists("/dev/ethosu0") and stat.S_ISCHR(os.lstat("/dev/ethosu0").st_mode),
    }


def stat_under_signals():
    """Python does not retry a stat that a signal has interrupted."""
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, 0.0002, 0.0002)
    errors = {errno_of(os.stat, "/") for _ in range(50_000)}
    signal.setitimer(signal.ITIMER_REAL, 0)
    return errors


if __name__ == "__main__":
    name, arguments = pickle.load(sys.stdin.buffer)
    pickle.dump(globals()[name](*arguments), sys.stdout.buffer)
