"""Each parser, followed by what a user does next with its result. Only a `PassdownError` may come out."""

import json
import tempfile
from collections.abc import Callable
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import passdown
from passdown.briefs.compiler import compile_brief
from passdown.contract import digest
from passdown.extract import extract
from passdown.interchange import export_files, open_handoff, read_files, record_receipt
from passdown.interchange.formats.aahp.manifest import checksum
from passdown.interchange.importing import detect_format
from passdown.storage.events import chain_hash
from passdown.transcripts import FORMATS, list_conversations
from tests.fuzz import samples
from tests.fuzz.mutation import parsed

OTHER_FORMATS = ("aahp", "esaa", "yaml", "unihodl")
BROKEN = (ValueError, TypeError, LookupError, AttributeError, OverflowError)
"""What mending a checksum raises when the file is too far gone. It is then tried as it is."""


class Target(NamedTuple):
    use: Callable[[Path], None]
    samples: Callable[[], list[bytes]]
    folders: tuple[str, ...]
    """Where the code is whose strings a long run tries."""

    def run(self, content):
        """Whether the content was accepted."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "input")
            path.write_bytes(content)
            try:
                with no_last_resort():
                    self.use(path)
            except passdown.PassdownError:
                return False
        return True


@contextmanager
def no_last_resort():
    """A reader turns a crash into an error, which then names no cause that a user could act on."""
    try:
        yield
    except passdown.PassdownError as error:
        if isinstance(error.__cause__, BROKEN):
            raise AssertionError(error) from error.__cause__
        raise


@contextmanager
def no_refusal():
    """Once a file has been accepted, it is too late to say what is wrong with it."""
    try:
        yield
    except passdown.PassdownError as error:
        raise AssertionError(error) from error


def one_of(choices, path):
    """A choice that depends on the file alone, so that a fault can be repeated."""
    return choices[path.stat().st_size % len(choices)]


def printed(result):
    str(result).encode()
    json.dumps(result.to_json(), allow_nan=False)


@no_refusal()
def extracted(transcript):
    for entry in extract(transcript):
        entry.digest()


def transcript(path):
    for source_format in (None, one_of(FORMATS, path)):
        with suppress(passdown.PassdownError) if source_format else nullcontext(), no_last_resort():
            for conversation in list_conversations(path, source_format=source_format):
                extracted(conversation.read())


def brief(path):
    options = one_of([{}, {"max_chars": 900, "task": "Refund it"}, {"pattern": "full"}, {"note": True}], path)
    made = passdown.brief(path, **options)
    printed(made)
    made.messages(one_of(["openai", "anthropic", "gemini"], path))


def audit(path):
    report = passdown.audit(path)
    printed(report)
    report.html().encode()


def audit_pair(path):
    sent, _, received = path.read_bytes().decode(errors="replace").partition("\n\n")
    printed(passdown.audit(sent=one_of([sent, sent, path], path), received=received))


@no_refusal()
def work_on(run, path):
    run.agent("refunds").check("issue_refund", {"amount": 450})
    printed(compile_brief(run.entries(), pattern="full"))
    export_files(run, one_of(OTHER_FORMATS, path), path.with_name("export"))
    run.export()


def rules(path):
    with passdown.connect(":memory:") as store:
        work_on(store.start("Help", rules=path), path)


def imported(format, path, source=None):
    with suppress(passdown.PassdownError):
        detect_format(path)
    files = read_files(source or path, format)
    with passdown.connect(":memory:") as store:
        work_on(files.start(store), path)


def esaa(path):
    path.with_name("activity.jsonl").write_bytes(path.read_bytes())
    imported("esaa", path, path.parent)


def aahp(path):
    with suppress(*BROKEN, OSError):
        files = {name: text.encode(errors="replace") for name, text in json.loads(path.read_bytes()).items()}
        with suppress(*BROKEN):
            manifest = json.loads(files["MANIFEST.json"])
            for name in files.keys() & manifest["files"].keys():
                manifest["files"][name]["checksum"] = checksum(files[name])
            files["MANIFEST.json"] = json.dumps(manifest).encode()
        for name, content in files.items():
            path.with_name(name).write_bytes(content)
    imported("aahp", path, path.parent)


def handoff(path):
    with suppress(*BROKEN):
        file = json.loads(path.read_bytes())
        path.write_text(json.dumps({**file, "checksums": {name: digest(part) for name, part in file.items()}}))
    opened = open_handoff(path)
    opened.check("issue_refund", {"amount": 450})
    printed(opened.brief)
    with suppress(passdown.PassdownError):
        printed(opened.accept())
    with passdown.connect(":memory:") as store:
        work_on(opened.start(store), path)


def receipt(path):
    with passdown.connect(":memory:") as store:
        store.import_run(samples.exports()["run"].decode().split("\n"))
        record_receipt(store, path).done("Refunded")


def exported_run(path):
    with suppress(*BROKEN):
        header, *items = parsed(path.read_bytes().decode())
        header["events"], header["hash"] = 0, header["run"]
        for event in (item for item in items if "seq" in item):
            event["seq"] = header["events"] = header["events"] + 1
            fields = (event[name] for name in ("seq", "type", "at", "body"))
            event["hash"] = header["hash"] = chain_hash(header["hash"], *fields)
        path.write_text("\n".join(map(json.dumps, [header, *items])))
    with passdown.connect(":memory:") as store:
        run = store.import_run(path)
        assert store.verify() == []
        printed(run.summary())
        run.escalations()
        printed(passdown.audit(run))
        work_on(run, path)


def _exported(use, format, *more):
    return Target(use, lambda: [samples.exports()[format], *more], ("interchange", "contract"))


TARGETS = {
    "transcript": Target(transcript, lambda: samples.TRANSCRIPTS, ("transcripts", "extract")),
    "brief": Target(brief, lambda: samples.TRANSCRIPTS[-6:], ("transcripts", "extract", "briefs")),
    "audit": Target(audit, lambda: samples.TRANSCRIPTS[-6:], ("transcripts", "extract", "audits")),
    "audit-pair": Target(audit_pair, lambda: samples.PAIRS, ("audits",)),
    "rules": Target(rules, lambda: [samples.RULES], ("rules", "gate")),
    "aahp": _exported(aahp, "aahp"),
    "esaa": _exported(esaa, "esaa"),
    "yaml": _exported(partial(imported, "yaml"), "yaml"),
    "unihodl": _exported(partial(imported, "unihodl"), "unihodl", json.dumps(samples.CONTEXT).encode()),
    "handoff": _exported(handoff, "handoff"),
    "receipt": _exported(receipt, "receipt"),
    "run": _exported(exported_run, "run"),
}
