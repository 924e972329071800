"""What is remembered between briefs changes no brief, and stays bounded."""

import passdown
from passdown.briefs.assignment import Assignment
from passdown.briefs.compiler import compile_brief
from passdown.contract import Finding
from passdown.text.remembering import MOST_CHARS, remembered
from tests.conftest import ROOT
from tests.runs.story import run_python


def finding(number, text, **fields):
    return Finding(id=f"f{number}", seq=number, author="triage", text=text, **fields)


def test_a_text_is_worked_out_once_until_too_much_is_held():
    asked = []
    length = remembered(lambda text: asked.append(text) or len(text))
    assert (length("kept"), length("kept")) == (4, 4)
    assert asked == ["kept"]
    for number in range(MOST_CHARS // 100):
        length(f"{number:100}")
    length("kept")
    assert asked.count("kept") == 2


def test_a_huge_text_is_not_held():
    asked = []
    length = remembered(lambda text: asked.append(len(text)) or len(text))
    assert length("x" * MOST_CHARS) == length("x" * MOST_CHARS) == MOST_CHARS
    assert len(asked) == 2


def test_a_text_that_looked_harmless_is_redacted_once_its_secret_is_named():
    bare = finding(1, "The login worked with Tr0ub4dor99 this time.")
    named = finding(2, "The file says password=Tr0ub4dor99")
    alone = compile_brief([bare]).text
    assert "Tr0ub4dor99" in alone
    assert "Tr0ub4dor99" in compile_brief([bare, named], redact=False).text
    assert "Tr0ub4dor99" not in compile_brief([bare, named]).text
    assert compile_brief([bare]).text == alone


def test_one_receivers_brief_leaves_nothing_in_anothers():
    entries = [finding(1, "The parcel is late."), finding(2, "See payroll_export in pay.py.", audience=("billing",))]
    before = compile_brief(entries, Assignment(receiver="shipping"))
    assert "payroll_export" in compile_brief(entries, Assignment(receiver="billing")).text
    assert compile_brief(entries, Assignment(receiver="shipping")) == before
    assert "payroll_export" not in before.text


def test_a_warm_process_gives_the_same_brief_as_a_cold_one():
    path = ROOT / "examples" / "webhook_retries.jsonl"
    for task, size in [("List the slowest deliveries", 3000), ("Fix the load test", 400), ("", 900)]:
        passdown.brief(path, task=task, max_tokens=size, redact=size == 900)
    warm = passdown.brief(path, task="Email copperleaf")
    code = "import sys, passdown; print(passdown.brief(sys.argv[1], task='Email copperleaf').digest)"
    assert "rows" in warm.text
    assert run_python(code, str(path)) == warm.digest
