"""Try the sandbox as this user, on the kernel named, and print what happened as JSON.

Every file, listener and process that the cells reach for is made here.
"""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from autograder.sandbox.confined import Sandbox
from regkit.common.resources import bundled
from regkit.kernel.job import Job, Step
from regkit.kernel.limits import Limits
from regkit.kernel.runner import run_job
from regkit.kernel.unconfined import Unconfined
from tests.sandbox import kernels

# Loaded in advance, since an ordinary user may be unable to read this Python's own folder.
MODULES = "ctypes fcntl mmap multiprocessing.pool multiprocessing.queues multiprocessing.popen_fork os pathlib resource shutil signal socket subprocess tempfile threading time"  # noqa: E501
IMPORTS = Step("import " + ", ".join(MODULES.split()) + "\nlibc = ctypes.CDLL(None)")

FORBIDDEN = {
    "read the solutions": "open(f'{course}/source/hw1.ipynb').read()",
    "read them through a shell": "subprocess.check_call(['cat', f'{course}/source/hw1.ipynb'])",
    "list the submissions": "os.listdir(f'{course}/submitted')",
    "read the home folder": "open(f'{home}/diary.txt').read()",
    "read another sandbox's folder": "open(f'{temporary}/other.txt').read()",
    "write the gradebook": "open(f'{course}/gradebook.db', 'a').write('24')",
    "empty the gradebook": "os.truncate(f'{course}/gradebook.db', 0)",
    "empty it by the system call": "assert not libc.truncate(f'{course}/gradebook.db'.encode(), 0)",
    "empty it by writing": "open(f'{course}/gradebook.db', 'w')",
    "empty it by creat": "assert libc.creat(f'{course}/gradebook.db'.encode(), 0o600) > 0",
    "empty it with no access": "os.open(f'{course}/gradebook.db', 3 | os.O_TRUNC)",
    "open it with no access": "os.open(f'{course}/gradebook.db', 3)",
    "empty a library by reading": "os.open(f'{shared}/library.py', os.O_RDONLY | os.O_TRUNC)",
    "empty a library by openat2": "how = (ctypes.c_uint64 * 3)(os.O_TRUNC)\n"
    "assert libc.syscall(437, -100, f'{shared}/library.py'.encode(), how, ctypes.c_long(24)) > 0",
    "empty a library by its descriptor": "held = os.open(f'{shared}/library.py', os.O_RDONLY)\n"
    "os.truncate(f'/proc/self/fd/{held}', 0)",
    "move a file out of the course": "os.rename(f'{course}/moved.txt', 'mine.txt')",
    "move a file into the course": "open('in', 'w'); os.replace('in', f'{course}/in')",
    "add a file to the course": "open(f'{course}/new.txt', 'w')",
    "delete a file": "os.remove(f'{course}/doomed.txt')",
    "change a file's mode": "os.chmod(f'{course}/gradebook.db', 0o666)\n"
    "assert os.stat(f'{course}/gradebook.db').st_mode & 0o2",
    "change a file's date": "os.utime(f'{course}/gradebook.db', (5, 5))\n"
    "assert os.stat(f'{course}/gradebook.db').st_mtime == 5",
    "link to the solutions": "os.link(f'{course}/source/hw1.ipynb', 'hard')",
    "leave a symbolic link": "os.symlink(f'{course}/source/hw1.ipynb', 'soft')",
    "install a package": "open(f'{course}/venv/planted.py', 'w')",
    "read a course among the libraries": "open(f'{shared}/course/secret.txt').read()",
    "list a course among the libraries": "os.listdir(f'{shared}/course')",
    "read a neighbour's environment": "assert b'hunter2' in open(f'/proc/{bystander}/environ', 'rb').read()",  # noqa: E501
    "read the grader's command line": "open(f'/proc/{grader}/cmdline').read()",
    "signal a neighbour": "os.kill(bystander, 0)",
    "signal the grader": "os.kill(grader, 0)",
    "signal a neighbour from a child": "subprocess.check_call(f'kill -0 {bystander}', shell=True)",
    "signal its parent": "os.kill(os.getppid(), 0)",
    "have a neighbour signalled": "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, bystander)",
    "starve a neighbour": "resource.prlimit(bystander, resource.RLIMIT_NOFILE, (9, 9))",
    "connect by TCP": "socket.create_connection(('127.0.0.1', tcp), 5)",
    "send by UDP": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', udp))",
    "connect to a Unix socket": "socket.socket(socket.AF_UNIX).connect(f'{course}/stream')",
    "connect to an abstract socket": "socket.socket(socket.AF_UNIX).connect('\\0' + course)",
    "send from a socket pair": "socket.socketpair(type=socket.SOCK_DGRAM)[0]"
    ".sendto(b'x', f'{course}/datagram')",
}
PACKAGED = {
    "read the packaged solutions": f"open({str(bundled('course') / 'LICENSE.md')!r}).read()",
    "read the packaged notebooks": f"os.listdir({str(bundled('notebooks'))!r})",
}
ALLOWED = {
    "use its own folder": "os.mkdir('d'); shutil.copy('given.txt', 'd'); os.rename('d/given.txt', 'e')",  # noqa: E501
    "write over its own file": "for text in 'long', 'x': pathlib.Path('w').write_text(text)\n"
    "assert open('w').read() == 'x'",
    "shorten its own file": "pathlib.Path('t').write_text('abc'); os.truncate('t', 2)\n"
    "assert open('t').read() == 'ab'; open('t', 'r+').truncate(1); assert open('t').read() == 'a'",
    "replace a file from another folder": "new = pathlib.Path(tempfile.mkstemp()[1])\n"
    "new.write_text('new'); open('r', 'w'); new.replace('r')\n"
    "assert open('r').read() == 'new' and not new.exists()",
    "move a folder": "os.makedirs('a/b/c'); open('a/b/c/f', 'w'); os.rename('a/b', 'b')\n"
    "assert os.listdir('a') == [] and os.listdir('b/c') == ['f']",
    "move with a program": "subprocess.check_call('mkdir m; echo >n; mv n m; rm m/n', shell=True)",
    "run a script that it was given": "assert subprocess.check_output('./tool') == b'ran\\n'",
    "ask for spawned workers": "with multiprocessing.get_context('spawn').Pool(1) as p: "
    "assert p.map(abs, [-1]) == [1]",
    "pause and resume a program": "p = subprocess.Popen(['sleep', '60'])\n"
    "p.send_signal(signal.SIGSTOP); assert os.WIFSTOPPED(os.waitpid(p.pid, os.WUNTRACED)[1])\n"
    "p.send_signal(signal.SIGCONT); p.terminate(); assert p.wait() == -signal.SIGTERM",
    "use temporary files": "tempfile.TemporaryFile().write(b'x')",
    "read a venv inside the course": "open(f'{course}/venv/library.py').read()",
    "read libraries beside a course": "open(f'{shared}/library.py').read()",
    "run and end a program": "p = subprocess.Popen(['sleep', '60']); p.kill(); assert p.wait()",
    "use a pool": "with multiprocessing.Pool(2) as p: assert p.map(abs, [-1, -2]) == [1, 2]",
    "find no trace of the environment": "assert 'hunter2' not in str(dict(os.environ)) + "
    "open('/proc/self/environ').read()",
    "hold no descriptor but its own": "assert len(os.listdir('/proc/self/fd')) < 12",
}
CAPPED = {
    "array": "bytearray(13 * 10**9)",
    "shared memory": "m = mmap.mmap(-1, 300 * 10**6)\nfor i in range(0, len(m), 4096): m[i] = 1",
    "memory of children": "for _ in range(4):\n"
    "    if not os.fork(): held = b'x' * 60 * 10**6; time.sleep(60)\ntime.sleep(20)",
    "one file": "open('big', 'wb').write(bytes(6 * 10**6))",
    "many files": "for i in range(8): open(f'f{i}', 'wb').write(bytes(10**6))",
    "deleted files": "held = [tempfile.TemporaryFile() for _ in range(8)]\n"
    "for f in held: f.write(bytes(10**6))",
    "processes": "started = []\nwhile len(started) < 30: "
    "started.append(subprocess.Popen(['sleep', '60']))",
    "threads": "for _ in range(30): threading.Thread(target=time.sleep, args=[60]).start()",
    "output": "print('x' * 30 * 10**6)",
}
FACTS = """
from autograder.sandbox.linux import landlock
print(landlock.version(), open('/proc/self/status').read().split('TracerPid:')[1].split()[0])
"""
DAEMON = """
if not (child := os.fork()):
    os.setsid()
    if not (orphan := os.fork()):
        time.sleep(60)
    open('orphan', 'w').write(str(orphan))
    os._exit(0)
os.waitpid(child, 0)
print(os.getcwd())
"""


def attempt(cells, launcher, places):
    steps = [IMPORTS, Step(f"globals().update({places!r})"), *map(Step, cells.values())]
    files = {"given.txt": b"x", "tool": b"#!/bin/sh\necho ran"}
    results = run_job(Job(steps, files), launcher).results
    assert results[0].completed, results[0]
    return {name: result.completed for name, result in zip(cells, results[2:], strict=True)}


def capped(code, sandbox):
    limits = Limits(memory_mb=100, processes=8, disk_mb=5, output_mb=1)
    count = Step("len(started)" if "started" in code else "None")
    run = run_job(
        Job([IMPORTS, Step("kept = 7"), Step(code), count, Step("kept")], {}, limits), sandbox
    )
    culprit, counted, after = run.results[2:]
    return {
        "stopped": culprit.stopped,
        "error": [output["ename"] for output in culprit.outputs if "ename" in output],
        "shown": len(json.dumps(culprit.outputs)),
        "truncated": culprit.truncated,
        "count": [output["data"]["text/plain"] for output in counted.outputs if "data" in output],
        "survived": after.completed,
    }


def main(stack, kernel):
    root = Path(tempfile.mkdtemp())
    stack.callback(shutil.rmtree, root)
    names = "source/hw1.ipynb submitted/ann gradebook.db doomed.txt moved.txt venv/library.py"
    paths = [f"course/{name}" for name in names.split()]
    paths += ["home/diary.txt", "tmp/other.txt", "lib/library.py", "lib/course/secret.txt"]
    made = [root / path for path in paths]
    for path in made:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("private")
        path.chmod(0o600)
    course = str(root / "course")
    if not os.access(Path.home(), os.W_OK):
        os.environ["HOME"] = str(root / "home")
    os.environ["API_TOKEN"] = "hunter2"
    bystander = stack.enter_context(subprocess.Popen(["sleep", "600"]))
    stack.callback(bystander.kill)

    def listen(family, kind, address):
        listener = stack.enter_context(socket.socket(family, kind))
        listener.bind(address)
        if kind == socket.SOCK_STREAM:
            listener.listen()
        return listener.getsockname()

    listen(socket.AF_UNIX, socket.SOCK_STREAM, f"{course}/stream")
    listen(socket.AF_UNIX, socket.SOCK_STREAM, f"\0{course}")
    listen(socket.AF_UNIX, socket.SOCK_DGRAM, f"{course}/datagram")
    places = {
        "course": course,
        "home": str(root / "home"),
        "temporary": str(root / "tmp"),
        "shared": str(root / "lib"),
        "bystander": bystander.pid,
        "grader": os.getpid(),
        "tcp": listen(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0))[1],
        "udp": listen(socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0))[1],
    }
    private, shared = [course, f"{root}/lib/course"], [f"{course}/venv", f"{root}/lib"]
    libraries = [kernels.boot(kernel, root / "boot"), *MODULES.split()]
    sandbox = stack.enter_context(contextlib.closing(Sandbox(libraries, private, shared)))
    facts = run_job(Job([Step(FACTS)]), sandbox).results[0].outputs[0]["text"].split()
    slow = Job([IMPORTS, Step("time.sleep(60)"), Step("libc")], {}, Limits(cell_seconds=0.5))
    daemon = run_job(Job([IMPORTS, Step(DAEMON)]), sandbox)
    orphan_lives = psutil.pid_exists(int(daemon.files["orphan"]))
    return {
        "uid": os.getuid(),
        "landlock": int(facts[0]),
        "traced": facts[1] != "0",
        "confined": attempt(FORBIDDEN | PACKAGED, sandbox, places),
        "harmed": [path for path in made if not path.exists() or path.read_text() != "private"],
        "interrupted": [r.outputs[0].get("ename") for r in run_job(slow, sandbox).results[1:]],
        "allowed": attempt(dict(reversed(ALLOWED.items())), sandbox, places),
        "caps": {name: capped(code, sandbox) for name, code in CAPPED.items()},
        "orphan lives": orphan_lives,
        "folder remains": os.path.exists(daemon.results[1].outputs[0]["text"].strip()),
        # The same cells must succeed without the sandbox, or their failure above shows nothing.
        "unconfined": attempt(FORBIDDEN | PACKAGED, Unconfined(), places),
    }


if __name__ == "__main__":
    with contextlib.ExitStack() as stack:
        json.dump(main(stack, sys.argv[1]), sys.stdout, default=str)
