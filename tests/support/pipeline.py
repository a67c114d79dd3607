"""Three topics, a store and real worker processes, driven from outside as a user would."""

import json
import os
import signal
import subprocess
import sys
import uuid
from contextlib import closing, suppress

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.errors import KafkaError

from scripts.servers import ROOT
from tests.support.waiting import PATIENCE_SECONDS, wait_until


class WorkerProcess:
    def __init__(self, command, log_path, env):
        self.log_path = log_path
        with log_path.open("wb") as log:
            self.process = subprocess.Popen(command, stderr=log, env=os.environ | env, cwd=ROOT)

    @property
    def stderr(self):
        return self.log_path.read_text()

    def logged(self, event):
        """The log entries whose `event` starts with this."""
        whole_lines = self.stderr.split("\n")[:-1]
        entries = [json.loads(line) for line in whole_lines if line.startswith("{")]
        return [entry for entry in entries if entry["event"].startswith(event)]

    def wait_for(self, event, times=1):
        def found():
            alive = self.process.poll() is None
            entries = self.logged(event)
            assert alive or len(entries) >= times, f"the worker ended:\n{self.stderr}"
            return entries[times - 1 :]

        return wait_until(found, f"{event!r} in {self.log_path}")[0]

    @property
    def partitions(self):
        assignments = self.logged("assigned")
        return assignments[-1]["partitions"] if assignments else []

    @property
    def status(self):
        changes = self.logged(("running", "recovering", "paused"))
        return changes[-1]["event"] if changes else "starting"

    @property
    def is_paused(self):
        return os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WNOHANG | os.WNOWAIT) is not None

    def exit_code(self):
        return self.process.wait(PATIENCE_SECONDS)

    def last_line(self):
        """Of a worker that is expected to give up with a one-line error."""
        assert self.exit_code() == 1
        assert "Traceback" not in self.stderr
        return self.stderr.splitlines()[-1]

    def stop(self):
        self.process.terminate()
        assert self.exit_code() == 0, self.stderr

    def kill(self):
        self.process.kill()
        self.process.wait()

    def pause(self):
        self.process.send_signal(signal.SIGSTOP)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)


class Pipeline:
    def __init__(self, brokers, state, folder, partitions=4):
        self.brokers, self.state, self.folder, self.partitions = brokers, state, folder, partitions
        self.group = f"test-{uuid.uuid4().hex[:12]}"
        self.input, self.output, self.dead_letters = (f"{self.group}-{end}" for end in ("in", "out", "rejected"))
        self.workers = []
        self.env = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self.workers:
            worker.kill()
        with suppress(KafkaError), self.admin(bootstrap_timeout_ms=2000) as admin:
            admin.delete_topics([name for name in admin.list_topics() if name.startswith(self.group)])

    def settings(self):
        return {
            "SAMEPLACE_BROKERS": self.brokers,
            "SAMEPLACE_STATE": str(self.state),
            "SAMEPLACE_INPUT_TOPIC": self.input,
            "SAMEPLACE_OUTPUT_TOPIC": self.output,
            "SAMEPLACE_DEAD_LETTER_TOPIC": self.dead_letters,
            "SAMEPLACE_GROUP": self.group,
            "SAMEPLACE_PARTITIONS": str(self.partitions),
            "SAMEPLACE_SESSION_TIMEOUT": "3",
            "SAMEPLACE_HTTP": "off",
            "PYTHONFAULTHANDLER": "1",
        } | self.env

    def start_worker(self, *arguments, module="sameplace", **env):
        command = [sys.executable, "-m", module, "worker", *map(str, arguments)]
        worker = WorkerProcess(command, self.folder / f"{self.group}-{len(self.workers)}.log", self.settings() | env)
        self.workers.append(worker)
        return worker

    def start_workers(self, count, *arguments):
        """Returns once each of them owns partitions."""
        workers = [self.start_worker(*arguments) for _ in range(count)]

        def settled():
            self.assert_workers_live(workers)
            shares = [worker.partitions for worker in workers]
            return all(shares) and sorted(number for share in shares for number in share) == [*range(self.partitions)]

        wait_until(settled, "the workers to share the partitions")
        return workers

    def run(self, *arguments, stdin=None, fails=False, **env):
        """Runs a `sameplace` command on this pipeline. Returns its output, or its one-line error if it `fails`."""
        done = subprocess.run(
            [sys.executable, "-m", "sameplace", *map(str, arguments)],
            input=stdin,
            env=os.environ | self.settings() | env,
            capture_output=True,
            text=True,
            timeout=10 * PATIENCE_SECONDS,
        )
        assert done.returncode == int(fails), done.stderr
        assert "Traceback" not in done.stderr
        return done.stderr.splitlines()[-1] if fails else done.stdout

    def admin(self, **options):
        return closing(KafkaAdminClient(bootstrap_servers=self.brokers, **options))

    def create_topic(self, name, **settings):
        with self.admin() as admin:
            if name not in admin.list_topics():
                wanted = {"num_partitions": self.partitions, "configs": settings}
                admin.create_topics({name: wanted}, wait_for_metadata=True, raise_errors=False)

    def send(self, events, **options):
        self.send_raw([(event["id"].encode(), json.dumps(event).encode()) for event in events], **options)

    def send_raw(self, keys_and_values, **options):
        self.create_topic(self.input)
        with closing(KafkaProducer(bootstrap_servers=self.brokers, **options)) as producer:
            sends = [producer.send(self.input, key=key, value=value) for key, value in keys_and_values]
            producer.flush()
            for send in sends:
                send.get()

    def end_offsets(self, topic, partitions=None):
        with closing(KafkaConsumer(bootstrap_servers=self.brokers)) as consumer:
            return consumer.end_offsets(
                [TopicPartition(topic, number) for number in range(partitions or self.partitions)]
            )

    def expire(self, topic):
        """Drops all that the topic holds, as its retention would."""
        with self.admin() as admin:
            admin.delete_records(self.end_offsets(topic))

    def drain(self, *workers):
        """Waits until the group has committed the end of the input, which it does after delivering the answers."""
        ends = self.end_offsets(self.input)
        with self.admin() as admin:

            def is_drained():
                self.assert_workers_live(workers)
                committed = {}
                with suppress(KafkaError):  # a broker that has just started has no coordinator yet
                    committed = admin.list_group_offsets(self.group)[self.group]
                return all(end == 0 or (at in committed and committed[at].offset >= end) for at, end in ends.items())

            wait_until(is_drained, f"the workers that log to {self.folder}")

    def assert_workers_live(self, workers):
        for worker in workers:
            assert worker.process.poll() is None, f"a worker ended with {worker.process.returncode}:\n{worker.stderr}"

    def records(self, topic, partitions=None):
        ends = self.end_offsets(topic, partitions)
        records = []
        with closing(KafkaConsumer(bootstrap_servers=self.brokers, max_poll_records=10_000)) as consumer:
            consumer.assign(list(ends))
            consumer.seek_to_beginning()
            while any(consumer.position(partition) < end for partition, end in ends.items()):
                records += [record for run in consumer.poll(timeout_ms=200).values() for record in run]
        return records

    def answers(self):
        return [json.loads(record.value) for record in self.records(self.output)]

    def letters(self):
        return [json.loads(record.value) for record in self.records(self.dead_letters)]

    def stored(self):
        """Each record's text, by its id."""
        lines = map(json.loads, self.run("export").splitlines())
        return {line["id"]: line["source"] for line in lines if line["type"] == "record"}

    def current(self):
        """What a consumer's table holds: the answer of the highest version for each id."""
        return {answer["id"]: answer for answer in sorted(self.answers(), key=lambda answer: answer["version"])}
