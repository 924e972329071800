"""How long `passdown audit` takes beside `passdown brief`, and how that grows with the log.

Run: python benchmarks/audit_speed.py [LOG ...]. With no log, it makes coding sessions of 3 MB and 30 MB, and
stored runs of 400 and 1,600 hops.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import passdown
from passdown.audits import audit, audit_handoff

NOUNS = "cache parser router queue ledger schema worker mailer index session token report".split()


def write_session(path: Path, megabytes: float) -> None:
    """A session with rules, file reads, failures and a delegation every twenty calls."""
    chance = random.Random(0)
    size = step = 0
    with path.open("w") as file:
        while size < megabytes * 1e6:
            step += 1
            one, other = chance.sample(NOUNS, 2)
            tool, args = "read_file", {"path": f"src/{one}/{other}_{step % 97}.py"}
            result = "\n".join(f"def {chance.choice(NOUNS)}_{line}(value): return value" for line in range(90))
            if step % 20 == 0:
                tool, args = (
                    "task",
                    {"description": f"Review the {one} for step {step}. Report how it uses the {other}."},
                )
                result = f"The {one} calls the {other} twice. It probably needs a lock."
            elif step % 13 == 0:
                result = "Error: no such file"
            request = {"id": f"c{step}", "type": "function", "function": {"name": tool, "arguments": json.dumps(args)}}
            messages = [
                {"role": "user", "content": f"Fix the {one} in ticket T-{step}. Never change the {other} API."},
                {"role": "assistant", "content": f"The {one} might depend on the {other}.", "tool_calls": [request]},
                {"role": "tool", "tool_call_id": f"c{step}", "content": result},
            ]
            size += sum(file.write(json.dumps(message) + "\n") for message in messages[step % 15 != 1 :])


def seconds(command: str, path: Path) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        done = subprocess.run([sys.executable, "-m", "passdown", command, str(path)], capture_output=True)
        times.append(time.perf_counter() - start)
        if done.returncode > 1 or b"Traceback" in done.stderr:
            sys.exit(done.stderr.decode())
    return min(times)


def run_seconds(path: Path, hops: int) -> tuple[float, float]:
    """The CPU time to audit a whole run, and to audit one of its last handoffs."""
    with passdown.connect(path) as store:
        run = store.start("Order A-1001 arrived damaged. Refund it.", max_hops=hops)
        agent = run.agent("agent0")
        for hop in range(1, hops + 1):
            agent.record_call("get_parcel", {"parcel_id": f"B-{hop}"}, f"scan {hop} " * 200, read_only=True)
            agent.decide(f"Use depot {hop}", because=f"it is nearest to stop {hop}")
            if hop % 5 == 0:
                agent.dead_end(f"Carrier API {hop}", because="503 on every try")
            agent.hand_off(f"agent{hop % 3}", task=f"Handle parcel {hop}", done_when="it is delivered")
            agent = store.claim(f"agent{hop % 3}", lease=3600).accept()
        last = run.ledger()[-20:]
        start = time.process_time()
        audit(run)
        middle = time.process_time()
        for handoff in last:
            audit_handoff(run, handoff)
        return middle - start, (time.process_time() - middle) / len(last)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        logs = [Path(name) for name in sys.argv[1:]]
        for megabytes in () if logs else (3, 30):
            logs.append(Path(folder, f"{megabytes}MB.jsonl"))
            write_session(logs[-1], megabytes)
        audits = []
        for log in logs:
            audits.append(seconds("audit", log))
            print(f"{log.name}: the audit takes {audits[-1] / seconds('brief', log):.2f} times as long as the brief")
        if not sys.argv[1:]:
            print(f"ten times the log takes {audits[1] / audits[0]:.1f} times as long to audit")
            short, long = (run_seconds(Path(folder, f"{hops}.db"), hops) for hops in (400, 1600))
            whole, one = long[0] / short[0], long[1] / short[1]
            print(f"four times the hops takes {whole:.1f} times as long for the run, and {one:.1f} for one handoff")


if __name__ == "__main__":
    main()
