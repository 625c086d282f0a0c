"""Holds one of Harbor's environments for Pleat. Each line in is a JSON request, and each line out its answer.

The environment is deleted when the input ends, which it also does if Pleat is killed, and when its time is up.
In case this process is killed too, it holds a lock on a note of the environment, and `sweep` deletes those whose notes
nobody holds.

Usage: bridge.py NOTES_FOLDER [SECONDS]
"""

import asyncio
import contextlib
import fcntl
import json
import os
import signal
import sys
import tempfile
import uuid
from pathlib import Path
from typing import Any

# Providers' libraries print, so the answers get a descriptor of their own.
ANSWERS = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)

from harbor.environments.base import BaseEnvironment
from harbor.environments.factory import EnvironmentFactory
from harbor.models.task.config import NetworkMode, NetworkPolicy
from harbor.models.task.task import Task
from harbor.models.trial.config import EnvironmentConfig
from harbor.models.trial.paths import TrialPaths
from harbor.verifier import verifier

Answer = dict[str, Any]

# Linux takes no argument over 128 KiB, so a longer script goes as a file.
LONGEST_INLINE = 60_000
OUTPUT_BYTES = 512 * 1024
# Modal cannot delete a sandbox by its name, and would let one run for a day. Daytona and E2B end one that nobody renews.
UNATTENDED = {"modal": {"sandbox_idle_timeout_secs": 1800}}
NOTES = Path(sys.argv[1])
NO_REWARD = (verifier.RewardFileNotFoundError, verifier.RewardFileEmptyError, verifier.VerifierOutputParseError)


class Session:
    task: Task
    environment: BaseEnvironment

    def __init__(self, folder: Path) -> None:
        self.paths = TrialPaths(trial_dir=folder)
        self.paths.mkdir()
        self.note: Path | None = None

    def define(
        self, session: str, folder: str, name: str, settings: dict[str, Any], network: bool, variables: dict[str, Any]
    ) -> None:
        self.task = Task(folder)
        config = self.task.config
        config.environment.env, config.verifier.env = variables["environment"], variables["verifier"]
        settings = UNATTENDED.get(name, {}) | settings
        chosen = EnvironmentConfig(kwargs=settings, **{"import_path" if ":" in name else "type": name})
        EnvironmentFactory.run_preflight(chosen.type, chosen.import_path, chosen.kwargs)
        # Harbor refuses to make an environment that cannot hold to these policies.
        offline = NetworkPolicy(network_mode=NetworkMode.NO_NETWORK)
        baseline = config.environment.resolve_baseline() if network else offline
        self.for_agent, self.for_tests = (
            (network and phase.explicit_phase_policy()) or baseline for phase in (config.agent, config.verifier)
        )
        self.environment = EnvironmentFactory.create_environment_from_config(
            config=chosen,
            environment_dir=self.task.paths.environment_dir,
            environment_name=self.task.short_name,
            session_id=session,
            trial_paths=self.paths,
            task_env_config=config.environment,
            network_policy=baseline,
            phase_network_policies=[self.for_agent, self.for_tests],
        )

    async def start(self, **order: Any) -> Answer:
        session = f"pleat-{uuid.uuid4().hex[:12]}__env"
        self.define(session, **order)
        NOTES.mkdir(mode=0o700, parents=True, exist_ok=True)
        # It gets its name only once it is locked, or a sweep could take it for an orphan.
        draft = NOTES / f"{session}.draft"
        self.lock = draft.open("w")
        fcntl.flock(self.lock, fcntl.LOCK_EX)
        print(json.dumps(order), file=self.lock, flush=True)
        self.note = draft.rename(draft.with_suffix(".json"))
        async with asyncio.timeout(self.task.config.environment.build_timeout_sec):
            await self.environment.start(force_build=False)
        await self.environment.ensure_dirs(["/logs/agent", "/logs/verifier", "/logs/artifacts"])
        await self.environment.run_healthcheck()
        await self.environment.set_network_policy(self.for_agent)
        return {}

    async def sweep(self) -> Answer:
        """Docker and Kubernetes know an environment by its session, so one that is defined anew can be stopped."""
        for note in NOTES.glob("*.json"):
            # A note stays if it is held, and also if its environment could not be stopped, for the next sweep.
            with contextlib.suppress(Exception, SystemExit), note.open() as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                self.define(note.stem, **json.load(file))
                # Harbor's Kubernetes environment connects when it starts, and stops nothing before.
                if connect := getattr(self.environment, "_ensure_client", None):
                    await connect()
                await self.environment.stop(delete=True)
                note.unlink()
        return {}

    async def run(self, script: str, seconds: int) -> Answer:
        if len(script) > LONGEST_INLINE:
            file, target = self.paths.trial_dir / "script", f"/tmp/pleat-{uuid.uuid4().hex}"
            file.write_text(script)
            file.chmod(0o644)
            await self.environment.upload_file(file, target)
            script = f"bash {target}; rm -f {target} 2>/dev/null"
        result = await self.environment.exec(script, timeout_sec=seconds, user=self.task.config.agent.user)
        return {"printed": result.stdout or "", "complaint": result.stderr or ""}

    async def verify(self) -> Answer:
        config = self.task.config.verifier
        await self.environment.set_network_policy(self.for_tests)
        await self.environment.empty_dirs(["/tests"])
        answer: Answer
        try:
            with self.environment.with_default_user(config.user):
                async with asyncio.timeout(config.timeout_sec):
                    result = await verifier.Verifier(self.task, self.paths, self.environment).verify()
            answer = {"rewards": result.rewards}
        except TimeoutError:
            answer = {"fault": f"The tests did not end within their {config.timeout_sec:g} seconds."}
        except NO_REWARD:
            answer = {"fault": "The tests wrote no reward to /logs/verifier."}
        file = self.paths.test_stdout_path
        # The sandbox wrote it, so a link could lead to any file of the host.
        if not file.is_file() or file.is_symlink():
            return {**answer, "output": ""}
        with file.open("rb") as printed:
            printed.seek(max(0, file.stat().st_size - OUTPUT_BYTES))
            return {**answer, "output": printed.read().decode(errors="replace")}


def send(answer: Answer) -> None:
    with contextlib.suppress(BrokenPipeError):
        print(json.dumps(answer), file=ANSWERS, flush=True)


async def serve(session: Session, request: Answer) -> None:
    try:
        send(await getattr(session, request.pop("do"))(**request))
    except (Exception, SystemExit) as error:
        send({"error": str(error) or type(error).__name__})


async def main(seconds: float | None) -> None:
    loop = asyncio.get_running_loop()
    requests = asyncio.StreamReader(limit=2**27)
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(requests), sys.stdin)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        loop.add_signal_handler(number, requests.feed_eof)
    with tempfile.TemporaryDirectory(prefix="pleat-harbor-", ignore_cleanup_errors=True) as folder:
        session = Session(Path(folder))
        work: asyncio.Task[None] | None = None
        is_starting = False
        try:
            async with asyncio.timeout(seconds):
                while line := await requests.readline():
                    request = json.loads(line)
                    is_starting = request["do"] == "start"
                    work = asyncio.create_task(serve(session, request))
        except TimeoutError:
            send({"error": "its time limit has passed"})
        finally:
            if work:
                # A provider may still make a sandbox whose start is cut off, and nothing could then delete it.
                if not is_starting:
                    work.cancel()
                await asyncio.wait([work])
            if session.note:
                await session.environment.stop(delete=True)
                session.note.unlink()


asyncio.run(main(float(sys.argv[2]) if len(sys.argv) > 2 else None))
