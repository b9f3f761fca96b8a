"""Runs this machine's programs on a processor that Bochs emulates. QEMU has no AVX-512.

The guest is a kernel and a RAM disk on a CD. It has no network, and answers on its serial port.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

import pytest

KERNEL = Path(os.environ.get("TERCUMAN_TEST_KERNEL") or "/vmlinuz")
_LOADER = [
    Path("/usr/lib/ISOLINUX/isolinux.bin"),
    Path("/usr/lib/syslinux/modules/bios/ldlinux.c32"),
]
_TOOLS = ["bochs", "busybox", "genisoimage"]
_KERNEL_FLAGS = [
    "console=ttyS0,115200 quiet nokaslr mitigations=off cryptomgr.notests nolapic idle=halt",
    # Bochs 2.7 describes these wrongly, and Linux would turn AVX off or hang.
    "clearcpuid=xsaves,xsavec,pku,fsrm",
    # A restart is a triple fault, which ends the emulation.
    "panic=-1 reboot=triple",
]
_SETTINGS = """\
cpu: model={cpu}, ips=100000000, reset_on_triple_fault=0
memory: guest=1536, host=1536
ata0-master: type=cdrom, path=cd.iso, status=inserted
vgaromimage: file=/usr/share/vgabios/vgabios.bin
boot: cdrom
com1: enabled=1, mode=file, dev=serial
display_library: term
sound: driver=dummy
speaker: enabled=0
log: log
error: action=ignore
panic: action=fatal
"""


def run(cpu: str, commands: dict[str, str], files: Iterable[Path], work: Path) -> dict[str, str]:
    """Each shell command's output, by its name, with a last line such as "status 0".

    `files` are programs, files and folders, which the guest gets at the same paths.
    """
    missing = [tool for tool in _TOOLS if not shutil.which(tool)]
    missing += [str(file) for file in (*_LOADER, KERNEL) if not file.exists()]
    if missing:
        pytest.skip(f"This needs {', '.join(missing)}. See AVX-512 in docs/development.md.")

    _fill_root(work / "root", commands, files)
    _write_cd(work)
    (work / "bochsrc").write_text(_SETTINGS.format(cpu=cpu))
    # Debian's Bochs starts in its debugger, and its exit status says nothing of the guest.
    ended = subprocess.run(
        ["bochs", "-q", "-f", "bochsrc"],
        cwd=work,
        env=os.environ | {"TERM": "vt100"},
        input="continue\nquit\n",
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        timeout=3600,
    )
    assert (work / "serial").exists(), ended.stdout
    serial = (work / "serial").read_text(errors="replace")
    outputs = dict(re.findall(r"^<<< (\S+)\n(.*?)\n>>>$", serial, re.MULTILINE | re.DOTALL))
    assert outputs.keys() == commands.keys(), serial + ended.stdout
    return outputs


def _fill_root(root: Path, commands: dict[str, str], files: Iterable[Path]) -> None:
    busybox = Path(str(shutil.which("busybox")))
    for file in [busybox, *files]:
        for path in file, *_libraries(file):
            copy = root / os.path.normpath(path).lstrip("/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            if path.is_dir():
                shutil.copytree(path, copy)
            elif not copy.exists():
                shutil.copy2(path, copy)
    script = [
        f"#!{busybox} sh",
        f"{busybox} mkdir -p /applets /dev /proc /sys /tmp && {busybox} --install -s /applets",
        "export PATH=/applets GTEST_COLOR=no",
        "mount -t devtmpfs none /dev && mount -t proc none /proc && mount -t sysfs none /sys",
        *(
            f"echo '<<< {name}'; ({command}) 2>&1; echo status $?; echo '>>>'"
            for name, command in commands.items()
        ),
        "sleep 2 && reboot -f",  # The port has yet to send its last lines.
    ]
    (root / "init").write_text("\n".join(script))
    (root / "init").chmod(0o755)


def _libraries(file: Path) -> list[Path]:
    listed = subprocess.run(["ldd", file], capture_output=True, text=True).stdout
    return [Path(path) for path in re.findall(r"(/\S+) \(0x", listed)]


def _write_cd(work: Path) -> None:
    cd = work / "cd"
    cd.mkdir()
    for file in _LOADER:
        shutil.copy(file, cd)
    shutil.copy(KERNEL, cd / "linux")
    (cd / "isolinux.cfg").write_text(f"default linux initrd=root {' '.join(_KERNEL_FLAGS)}\n")
    script = """
        (cd root && find . | busybox cpio -o -H newc >../cd/root)
        genisoimage -quiet -o cd.iso -b isolinux.bin -no-emul-boot -boot-info-table \
            -boot-load-size 4 cd
        rm -r root cd
    """
    subprocess.run(["sh", "-ec", script], cwd=work, check=True)
