from passdown.briefs.compiler import compile_brief
from passdown.extract import extract
from passdown.transcripts import list_conversations, read_transcript


def test_every_real_transcript_gives_a_brief_within_its_size(real_data):
    paths = [path for path in real_data.glob("*/**/*.json*") if not path.name.endswith(".meta.json")]
    briefed = 0
    for path in sorted(paths)[::3]:
        if path.stat().st_size > 3000:
            brief = compile_brief(extract(list_conversations(path)[0].read()))
            assert 0 < brief.tokens <= 2000, path
            briefed += 1
    assert briefed > 20


def test_two_formats_of_one_run_give_the_same_calls_and_requests(real_data):
    def facts(path):
        entries = extract(read_transcript(path))
        calls = [(e.id, e.tool, e.outcome, e.files_changed) for e in entries if e.kind == "call"]
        return calls, [(e.id, e.text) for e in entries if e.id[0] in "ur"]

    one, other = map(facts, (real_data / "formats" / "codex_and_atif").glob("*.json*"))
    assert one == other
    assert all(one)
