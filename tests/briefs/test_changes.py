"""A brief says what was changed, as it stands now."""

import pytest

import passdown
from tests.briefs.conversations import agent, busywork, call, shell, user

BODY = "\n".join(f"    total_{n} = total_{n - 1} + price * quantity" for n in range(1, 30))


def edit(old, new, path="shop/cart.py"):
    return call("edit_file", {"path": path, "old_string": old, "new_string": new}, "ok")


def write(path, content):
    return call("write_file", {"path": path, "content": content}, "ok")


def told(*parts, **size):
    return passdown.brief([*user("Tidy up the cart."), *(message for part in parts for message in part)], **size).text


@pytest.mark.parametrize(
    ("old", "new", "gist"),
    [
        ("def f():\n    retries = 3", "def f():\n    retries = 5", "retries = «3 → 5»"),
        ("run(a)\nWHERE kind = 1", "run(a)\nWHERE kind = 1 AND NOT hidden", "WHERE kind = 1 «added: AND NOT hidden»"),
        ("keep()\nprint(cart.total)", "keep()", "removed: print(cart.total)"),
        ("keep()", f"keep()\n# Tax is added last, as the invoice does.\n{BODY}", "added: # Tax is added last, as the"),
    ],
)
def test_an_edit_shows_what_it_changed(old, new, gist):
    assert f"Edited shop/cart.py: {gist}" in told(edit(old, new))


def test_a_new_file_shows_what_it_defines_and_not_its_imports():
    text = told(write("shop/tax.py", f"import decimal\n\nclass Rate:\n    pass\n\ndef add_tax(price):\n{BODY}"))
    assert "Wrote shop/tax.py: defines Rate, add_tax" in text
    assert "import decimal" not in text


def test_a_patch_reads_like_a_replacement():
    patch = "*** Begin Patch\n*** Update File: shop/cart.py\n@@\n-retries = 3\n+retries = 5\n*** End Patch"
    assert "Edited shop/cart.py: retries = «3 → 5»" in told(call("apply_patch", {"input": patch}, "Success."))


def test_a_files_edits_share_a_line_and_one_that_was_undone_is_left_out():
    debug = "keep()\nprint('look here', cart)"
    text = told(
        edit("keep()", debug), edit("limit = 10", "limit = 20"), edit("rate = 1", "rate = 2"), edit(debug, "keep()")
    )
    assert text.count("Edited shop/cart.py") == 1
    assert text.index("«10 → 20»") < text.index("«1 → 2»")
    assert "added: print" not in text


@pytest.mark.parametrize(
    "removal",
    [
        "rm -rf drafts",
        "cd drafts && rm try.py",
        "git mv drafts/try.py old.py",
        "rm -f ./drafts/*",
        "git -C drafts rm try.py",
        "rm -r drafts; git checkout -b next",
    ],
)
def test_a_deleted_file_is_not_shown_as_there(removal):
    text = told(write("drafts/try.py", "def attempt(): pass"), edit("a = 1", "a = 2"), shell(removal, ""))
    changed = next(line for line in text.split("\n") if "Changed:" in line)
    assert "shop/cart.py" in changed
    assert "drafts/" not in changed
    assert "Deleted or moved: drafts/try.py" in text
    assert "defines attempt" not in text


@pytest.mark.parametrize(
    "after",
    [
        shell("rm -rf drafts2 other/drafts", ""),
        shell("git rm --cached drafts/try.py", ""),
        shell("git rm -n drafts/try.py", "rm 'drafts/try.py'"),
        shell("mv -t drafts a.txt b.txt", ""),
        shell("find drafts -mtime +30 | xargs rm", ""),
        shell("git mv a.txt drafts", ""),
        shell("rm drafts/try.py", "Error: permission denied"),
        shell("rm drafts/try.py && echo pass > drafts/try.py", ""),
        shell("mv drafts away", "") + shell("mv away drafts", ""),
        shell("rm drafts/try.py", "") + shell("git restore .", ""),
        shell("rm drafts/try.py", "") + write("drafts/try.py", "def again(): pass"),
    ],
)
def test_a_file_that_may_be_there_is_not_shown_as_deleted(after):
    text = told(write("drafts/try.py", "def attempt(): pass"), after)
    assert "try.py" not in text.partition("Deleted or moved")[2].partition("\n")[0]


def test_a_long_plan_keeps_the_step_that_no_change_has_touched():
    lines = "\n".join(f"- Have `price_{n}` go through the new rounding in every report we print." for n in range(12))
    plan = "# Plan: cents\n" + "".join(
        f"\n## Step {n}: Reports\n{lines.replace('price', f'sum{n}')}\n" for n in range(6)
    )
    plan += "\n## Step 6: Old rows\n- Add `backfill_cents()`, which converts the rows that exist.\n"
    work = write("reports.py", " ".join(f"sum{n}_{m}" for n in range(6) for m in range(12)))
    text = passdown.brief([*user(plan), *work, *busywork(10), *agent("Done.")], max_chars=1800).text
    assert "backfill_cents" in text


def test_a_pasted_warning_is_quoted_once_and_its_stack_gives_way():
    warning = "Warning: two rows have the key {}. Keys have to differ, or else a row may be drawn twice "
    warning += "or be left out of the list when it changes."
    stack = "\n".join(f"draw{n} @ bundle.js:{n}10" for n in range(12))
    pasted = "The list is noisy:\n\n" + "\n\n".join(f"{warning.format(n)}\n\n{stack}" for n in range(8))
    text = passdown.brief([*busywork(30), *user(pasted)], max_chars=2500).text
    assert text.count("Keys have to differ") == 1
    assert text.count("bundle.js") <= 12


def test_a_failure_is_not_explained_by_a_test_that_passed():
    output = "Exit code 1\n(pass) throws an error: bad schema\n(fail) totals add up\n1 fail"
    assert "bad schema" not in told(shell("bun test", output), busywork(20), max_tokens=200)


def test_a_ticket_that_the_user_named_keeps_its_title_and_its_last_subtask():
    checks = "\n".join(f"- GIVEN cart {n} WHEN priced THEN totals match ledger row {n}" for n in range(40))
    ticket = f"SHOP-71 Whole cents everywhere\n\n## Problem\nFloats drift.\n\n## Checks\n{checks}\n\n## Subtasks\n"
    ticket += "- SHOP-72: Convert the ledger\n- SHOP-73: Convert old invoices"
    work = [
        *shell("git status", "clean"),
        *shell("ls", "shop"),
        *shell("jira issue view SHOP-71", ticket),
        *busywork(9),
    ]
    text = passdown.brief([*user("Work on SHOP-71."), *work], max_chars=1500).text
    assert "Whole cents everywhere" in text
    assert "SHOP-73: Convert old invoices" in text
