"""The Debian package under real systemd. scripts/test-package runs these, in this order."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from tests.deploy.gateway import Gateway
from tests.deploy.lasting_client import after_restart, lasting_client
from tests.deploy.test_install import output_of
from tests.deploy.waiting import wait_for
from tests.support.programs import DIGITS

CONFIG = "/etc/ethosu/ethosud.toml"
DROP_INS = "/etc/systemd/system/ethosud.service.d"
AS_APP = "runuser -u app --"
DIGIT = "/opt/digits/digits.tflite /opt/digits/seven.bin"
RUN = "ethosu-cli run -i /opt/digits/seven.bin -l /opt/digits/labels.txt -n"
ANSWER = "uid 1500, shm, class 7"


@pytest.fixture(scope="module")
def installed():
    root = Path(os.environ["ETHOSU_GATEWAY"])
    shutil.copy(os.environ["ETHOSU_PACKAGE"], root / "opt/ethosud.deb")
    shutil.copytree(DIGITS, root / "opt/digits")
    gateway = Gateway(root)
    try:
        gateway.run("dpkg --install /opt/ethosud.deb; useradd --uid 1500 --groups ethosu app")
        # Built against the package's headers and library, and nothing of the checkout's.
        library = next(root.glob("usr/lib/*/libethosu-client.so"))
        output_of(
            "c++",
            "-std=c++20",
            "-idirafter",
            root / "usr/include",
            "-o",
            root / "opt/client",
            Path(__file__).with_name("lasting_client.cpp"),
            library,
        )
        yield gateway
    finally:
        gateway.halt()


@pytest.fixture
def gateway(installed):
    """Afterwards the configuration is the package's again."""
    original = installed.run(f"cat {CONFIG}") + "\n"
    yield installed
    if installed.run(f"cat {CONFIG}") + "\n" != original or installed.succeeds(f"rm -r {DROP_INS}"):
        installed.write(CONFIG, original)
        installed.run(f"rm -rf {DROP_INS}; systemctl daemon-reload; systemctl restart ethosud")


def client_in(gateway):
    return lasting_client(*gateway.command(f"{AS_APP} /opt/client {DIGIT}"))


def test_it_serves_its_group_after_the_installation_and_after_a_boot(gateway):
    assert "seven" in gateway.run(f"{AS_APP} {RUN} /opt/digits/digits.tflite")
    gateway.halt()
    gateway.boot()
    for unit in ["ethosud.service", "ethosud.socket", "ethosud-recover.path"]:
        assert gateway.show("ActiveState", unit) == "active"
    assert "seven" in gateway.run(f"{AS_APP} {RUN} /opt/digits/digits.tflite")
    assert "ermission" in gateway.attempt("runuser -u nobody -- ethosu-cli info").stdout


def test_it_runs_in_a_tight_sandbox(gateway):
    assert gateway.run("systemd-analyze verify --man=no /usr/lib/systemd/system/ethosud*") == ""
    print(gateway.run("systemd-analyze security --threshold=20 ethosud").splitlines()[-1])
    process = f"/proc/{gateway.show('MainPID')}"
    status = gateway.run(f"cat {process}/status")
    for line in [f"Uid:\t{gateway.run('id -u ethosud')}\t", "Seccomp:\t2", f"CapBnd:\t{0:016}"]:
        assert line in status
    for space in ["net", "mnt", "ipc"]:
        assert not gateway.succeeds(f"test {process}/ns/{space} -ef /proc/1/ns/{space}")
    # This starts the daemon's program once more, in the same sandbox.
    assert "crashes" not in gateway.run("ethosu-cli doctor || true")


def test_a_connection_starts_it(gateway):
    gateway.run("systemctl stop ethosud.service")
    with client_in(gateway) as ask:
        assert ask() == ANSWER


@pytest.mark.parametrize(
    "blow",
    [
        "systemctl kill --signal KILL ethosud",
        "systemctl restart ethosud",
        "dpkg -i /opt/ethosud.deb",
    ],
)
def test_a_client_lives_through(gateway, blow):
    with client_in(gateway) as ask:
        assert ask() == ANSWER
        first = gateway.show("MainPID")
        gateway.run(blow)
        wait_for(lambda: gateway.show("MainPID") not in (first, "0"))
        assert after_restart(ask) == ANSWER


def test_the_watchdog_ends_a_daemon_whose_workers_hang(gateway):
    gateway.write(f"{DROP_INS}/test.conf", "[Service]\nWatchdogSec=6")
    gateway.run("systemctl daemon-reload; systemctl restart ethosud; ethosu-cli info")
    first = gateway.show("MainPID")
    gateway.run("sleep 8")
    assert gateway.show("MainPID") == first
    # Freezes every thread but the one that accepts connections.
    gateway.run(f"""
        cd /sys/fs/cgroup/system.slice/ethosud.service
        mkdir frozen
        echo threaded > frozen/cgroup.type
        for thread in $(ls /proc/{first}/task); do
            [ $thread = {first} ] || echo $thread > frozen/cgroup.threads
        done
        echo 1 > frozen/cgroup.freeze
    """)
    wait_for(lambda: gateway.succeeds("journalctl -u ethosud | grep 'Watchdog timeout'"))
    gateway.run("systemctl kill --signal KILL ethosud || true")
    wait_for(lambda: gateway.show("MainPID") not in (first, "0"))
    assert "seven" in gateway.run(f"{RUN} /opt/digits/digits.tflite")


def test_it_reloads_and_refuses_a_mistyped_key(gateway):
    first = gateway.show("MainPID")
    with client_in(gateway) as ask:
        assert ask("urgent") == "PERMISSION_DENIED"
        gateway.run(f"""printf '[defaults]\\nmax_priority = "urgent"\\n' >> {CONFIG}""")
        gateway.run("systemctl reload ethosud")
        wait_for(lambda: ask("urgent") == ANSWER)

        assert not gateway.succeeds(f"echo 'wieght = 2' >> {CONFIG}; systemctl reload ethosud")
        wait_for(lambda: gateway.succeeds("journalctl -p err | grep 'unknown key .wieght'"))
        assert ask("urgent") == ANSWER
    assert gateway.show("MainPID") == first


def test_it_serves_a_model_that_is_put_in_its_folder(gateway):
    gateway.run("cp /opt/digits/digits.tflite /var/lib/ethosu/models/")
    wait_for(lambda: "digits" in gateway.run("ethosu-cli info"))


def test_the_journal_has_its_levels(gateway):
    lines = gateway.run("journalctl --output json --identifier ethosud").splitlines()
    levels = {entry["MESSAGE"]: entry["PRIORITY"] for entry in map(json.loads, lines)}
    assert levels["listening on unix:/run/ethosu/ethosud.sock, which systemd passed"] == "6"


def test_it_makes_sockets_for_containers_and_ports_if_allowed(gateway):
    box = "/run/ethosu/containers/box/ethosud.sock"
    gateway.write(
        CONFIG,
        f"""
        account = [{{name = "box"}}]
        listener = [{{address = "unix:{box}", account = "box", everyone = true}},
                    {{address = "insecure-loopback:7000"}}]
    """,
    )
    gateway.run(f"""
        install -D -m 644 -t {DROP_INS} /usr/share/ethosu/systemd/network.conf
        systemctl daemon-reload
        systemctl restart ethosud
    """)
    assert "account box" in gateway.run(f"ethosu-cli --server unix:{box} info")
    assert "anonymous" in gateway.run("ethosu-cli --server insecure-loopback:7000 info")
    assert not gateway.succeeds(f"{AS_APP} ethosu-cli --server unix:{box} info")
    assert "uid 1500" in gateway.run(f"{AS_APP} ethosu-cli info")


def test_the_recovery_unit_brings_back_a_hung_npu(gateway):
    """The NPU is simulated, and so is the /sys that the recovery unit sees."""
    core = "/opt/sys/class/remoteproc/remoteproc0"
    for name, text in {
        "name": "imx-rproc",
        "firmware": "ethosu_firmware",
        "state": "running",
    }.items():
        gateway.write(f"{core}/{name}", text + "\n")
    gateway.write("/opt/sys/bus/rpmsg/devices/virtio1.rpmsg-ethosu-channel.-1.30", "")
    gateway.write(
        "/etc/systemd/system/ethosud-recover.service.d/test.conf",
        "[Service]\nBindPaths=/opt/sys/class:/sys/class /opt/sys/bus:/sys/bus",
    )
    gateway.write(CONFIG, '[npu]\ndevice = "sim:nxp:ethos-u65-256,hang=1"\nwatchdog_ms = 1000\n')
    gateway.run("systemctl daemon-reload; systemctl restart ethosud")
    assert gateway.show("StatusText") == "NPU: serving"

    assert "hung" in gateway.attempt("ethosu-cli doctor").stdout
    wait_for(lambda: gateway.succeeds('journalctl | grep "restarted the NPU\'s firmware"'))
    assert gateway.run(f"cat {core}/state") == "start"
    assert not gateway.succeeds("test -e /run/ethosu/recover")


@pytest.mark.parametrize(
    ("subsystem", "node", "driver", "ours"),
    [
        ("ethosu", "ethosu0", "ethosu", True),
        ("accel", "accel/accel0", "ethosu", True),
        ("accel", "accel/accel1", "rocket", False),
    ],
)
def test_the_udev_rule_gives_only_an_npu_to_the_daemon(gateway, subsystem, node, driver, ours):
    """udev runs all the system's rules on an imitation of /sys."""
    name = Path(node).name
    device = f"/sys/devices/platform/npu/{subsystem}/{name}"
    gateway.write(
        "/opt/udev-test",
        f"""
        mount -t tmpfs none /sys
        mkdir -p {device} /sys/class/{subsystem} /sys/bus/platform/drivers/{driver} /dev/accel
        ln -s /sys/bus/platform /sys/devices/platform/npu/subsystem
        ln -s /sys/bus/platform/drivers/{driver} /sys/devices/platform/npu/driver
        ln -s /sys/class/{subsystem} {device}/subsystem
        echo DRIVER={driver} > /sys/devices/platform/npu/uevent
        printf 'MAJOR=1\\nMINOR=3\\nDEVNAME={node}\\n' > {device}/uevent
        mknod -m 666 /dev/{node} c 1 3
        SYSTEMD_DEVICE_VERIFY_SYSFS=0 udevadm test {device}
        stat -c 'node: %U %G %a' /dev/{node}
        rm /dev/{node}
    """,
    )
    report = gateway.run("unshare --mount sh -e /opt/udev-test")
    assert ("node: ethosud root 600" in report) == ours, report
    assert bool(re.search("^SYSTEMD_WANTS=ethosud-npu.service", report, re.MULTILINE)) == ours


def test_a_late_npu_restarts_the_daemon_once(gateway):
    first = gateway.show("MainPID")
    gateway.run("systemctl start ethosud-npu")
    wait_for(lambda: gateway.show("MainPID") not in (first, "0"))
    second = gateway.show("MainPID")
    gateway.run("systemctl start ethosud-npu; ethosu-cli info")
    assert gateway.show("MainPID") == second


def test_purging_leaves_no_service_and_keeps_the_models(installed):
    installed.run("dpkg --purge ethosud")
    assert installed.show("ActiveState") == "inactive"
    assert installed.run("find /etc/systemd -type l -name 'ethosud*'") == ""
    assert installed.succeeds("test -e /var/lib/ethosu/models/digits.tflite")
