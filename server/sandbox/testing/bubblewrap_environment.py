"""A Harbor environment that needs no Docker, for tests. Each command runs in bubblewrap, on a root folder that stays.

It ignores the Dockerfile: environment/ is copied to /app. The folder is made under the setting `home`, or the
temporary folder, and is gone once the environment has been stopped.
"""

import asyncio
import shutil
import tempfile
from pathlib import Path

from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.environments.capabilities import EnvironmentCapabilities
from harbor.models.task.config import NetworkMode


class BubblewrapEnvironment(BaseEnvironment):
    def __init__(self, *args, home=None, can_isolate=True, **kwargs):
        self.home, self.can_isolate = home, can_isolate
        super().__init__(*args, **kwargs)

    @staticmethod
    def type():
        return "bubblewrap"

    @property
    def capabilities(self):
        return EnvironmentCapabilities(disable_internet=self.can_isolate)

    def _validate_definition(self):
        pass

    def _inside(self, path):
        return self.root / str(path).lstrip("/")

    @property
    def root(self):
        """Named by the session, as Docker's containers are."""
        return Path(self.home or tempfile.gettempdir()) / self.session_id

    async def start(self, force_build):
        shutil.copytree(self.environment_dir, self._inside("app"))
        for folder in ("tmp", "var/tmp", "root", "logs/agent", "logs/verifier", "logs/artifacts"):
            self._inside(folder).mkdir(parents=True)

    async def stop(self, delete):
        shutil.rmtree(self.root, ignore_errors=True)

    async def upload_file(self, source_path, target_path):
        self._inside(target_path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source_path, self._inside(target_path))

    async def upload_dir(self, source_dir, target_dir):
        shutil.copytree(source_dir, self._inside(target_dir), dirs_exist_ok=True)

    async def download_file(self, source_path, target_path):
        shutil.copy(self._inside(source_path), target_path)

    async def download_dir(self, source_dir, target_dir):
        shutil.copytree(self._inside(source_dir), target_dir, dirs_exist_ok=True)

    async def exec(self, command, cwd=None, env=None, timeout_sec=None, user=None):
        system = ("/usr", "/bin", "/lib", "/lib64", "/etc/alternatives")
        isolated = self.network_policy.network_mode == NetworkMode.NO_NETWORK
        process = await asyncio.create_subprocess_exec(
            shutil.which("bwrap"),
            *("--unshare-all", *(() if isolated else ("--share-net",)), "--die-with-parent"),
            *("--bind", self.root, "/", "--proc", "/proc", "--dev", "/dev", "--chdir", cwd or "/app"),
            *(word for folder in system for word in ("--ro-bind-try", folder, folder)),
            *("/bin/bash", "-c", command),
            env={"PATH": "/usr/bin:/bin", "HOME": "/root", **(self._merge_env(env) or {})},
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
        try:
            stdout, stderr = await asyncio.wait_for(process.communicate(), timeout_sec)
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()
        return ExecResult(stdout=stdout.decode(), stderr=stderr.decode(), return_code=process.returncode)
