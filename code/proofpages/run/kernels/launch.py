"""Starting and stopping a post's kernel, through Jupyter's own kernelspecs and provisioners."""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import zmq
from jupyter_client.kernelspec import KernelSpec, KernelSpecManager
from jupyter_client.manager import KernelManager
from jupyter_client.provisioning import LocalProvisioner
from jupyter_core.utils import run_sync

from proofpages.findings import Fault
from proofpages.posts.post import Post
from proofpages.project import Project
from proofpages.run.kept.brief import write_brief
from proofpages.run.kernels.pool import KERNEL, Pool, can_fork
from proofpages.run.kernels.preload import Step
from proofpages.run.kernels.variation import SLOWER
from proofpages.run.kernels.warm import TRACER, kill_children
from proofpages.run.model import STREAMS


def _provisioner(spec: KernelSpec) -> str:
    return spec.metadata.get("kernel_provisioner", {}).get("provisioner_name", "local-provisioner")


def find_spec(post: Post) -> KernelSpec | None:
    """The installed kernel that the post needs, or None for the project's own Python."""
    if post.language == "python" and post.kernel in ("", "python", "python3"):
        return None
    finder = KernelSpecManager()
    specs = {name: finder.get_kernel_spec(name) for name in finder.find_kernel_specs()}
    named = specs.get(post.kernel.lower())
    if post.language == "python":
        # A notebook's metadata names whatever its author had; front matter names it on purpose.
        on_purpose = isinstance(post.meta.get("jupyter"), str)
        remote = named and _provisioner(named) != "local-provisioner"
        return named if on_purpose or remote else None
    speaks = (spec for spec in specs.values() if spec.language.lower() == post.language)
    if found := named or next(speaks, None):
        return found
    raise Fault.at(
        post.cells[0].place,
        f"no Jupyter kernel for {post.language} is installed",
        f"Install one, or name one of these with `jupyter:` in front matter: {', '.join(specs)}.",
    )


class _OneSpec(KernelSpecManager):
    spec: KernelSpec

    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        return self.spec


class _Supervised(LocalProvisioner):
    """Starts the kernel under a warm process, which outlives the build just to end it."""

    pool: Pool
    steps: tuple[Step, ...]
    request: dict[str, Any]

    async def launch_kernel(self, cmd: list[str], **kwargs: Any) -> Any:
        how = {"kernel": cmd[-4:]} if self.steps else {"command": cmd, "env": kwargs["env"]}
        process: Any = self.pool.start(self.steps, {**how, **self.request, "cwd": kwargs["cwd"]})
        self.process, self.pid, self.pgid = process, process.pid, process.pid
        return self.connection_info


class Kernel:
    def __init__(
        self, project: Project, post: Post, pool: Pool, steps: list[Step], trace: bool
    ) -> None:
        spec = find_spec(post)
        self.probed, self.spec_folder = spec is None, spec.resource_dir if spec else ""
        self.folder = Path(tempfile.mkdtemp(dir=pool.folder))
        self.logs = {name: self.folder / name for name in STREAMS}
        self.journal = self.folder / "journal"
        for path in (*self.logs.values(), self.journal):
            path.touch()
        own = [sys.executable, "-P", "-m", KERNEL[0], "{connection_file}"]
        readings = pool.variation.readings(post.name) if pool.variation else ""
        self.alias = pool.variation.alias if pool.variation else ""
        write_brief(self.folder, project, post, pool.keeping, self.alias)
        # How many times its timeout a cell may take.
        self.patience = SLOWER if pool.variation else 1
        own += [str(project.root), str(self.journal), readings]
        specs = _OneSpec()
        specs.spec = spec = spec or KernelSpec(argv=own, language="python")

        self.context = zmq.Context()
        self.context.setsockopt(zmq.RCVHWM, 0)  # Past the mark, output would be dropped.
        self.context.setsockopt(zmq.RECONNECT_IVL, 5)
        self.jupyter = KernelManager(kernel_spec_manager=specs, context=self.context)
        self.jupyter.connection_file = str(self.folder / "kernel.json")
        if pool.supervises and _provisioner(spec) == "local-provisioner":
            self.jupyter.transport, self.jupyter.ip = "ipc", str(self.folder / "socket")
            self.jupyter.cache_ports = False
            provisioner = _Supervised(kernel_spec=spec, parent=self.jupyter)
            provisioner.pool = pool
            provisioner.steps = (KERNEL, *steps) if self.probed and can_fork() else ()
            tracing = [str(path) for path in (pool.folder / TRACER, self.journal, project.root)]
            provisioner.request = {name: str(path) for name, path in self.logs.items()}
            provisioner.request["trace"] = tracing if trace else None
            self.jupyter.provisioner = provisioner
        with self.logs["stdout"].open("ab") as out, self.logs["stderr"].open("ab") as errors:
            streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": errors}
            self.jupyter.start_kernel(cwd=str(post.path.parent), env=pool.env, **streams)
        self.client = self.jupyter.client(context=self.context)
        self.client.start_channels(stdin=False, hb=False, control=False)

    def exit_code(self) -> int | None:
        assert self.jupyter.provisioner
        return run_sync(self.jupyter.provisioner.poll)()

    def stop(self) -> None:
        provisioner = self.jupyter.provisioner
        if isinstance(provisioner, LocalProvisioner) and self.exit_code() is None:
            kill_children(provisioner.pid)
        if isinstance(provisioner, _Supervised):
            assert provisioner.process and provisioner.pid
            with suppress(OSError):
                os.killpg(provisioner.pid, 9)
            self.jupyter.cleanup_resources()
            provisioner.process.wait()
        else:
            self.jupyter.shutdown_kernel(now=True)
        self.context.destroy(linger=0)
