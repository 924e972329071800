"""An orchestrator and a worker that takes one step at a time, in Magentic-One's log format."""

import json

from passdown.audits import audit

HOURS, PRICES = "Please find the opening hours of the Maritime Museum.", "Please look up the ferry's ticket prices."


def told(task):
    return {"role": "Orchestrator (-> WebSurfer)", "content": task}


def clicked(link, page, clock="09:00"):
    text = " ".join(f"{page}{word}" for word in range(80))
    shot = f"Here is a screenshot of [{page}](https://example.org/{page}). {clock} {text}"
    return {"role": "WebSurfer", "content": f"I clicked '{link}'.\n\n{shot}"}


def thought(text):
    return {"role": "Orchestrator (thought)", "content": text}


REPLAN = [thought("Stalled.... Replanning..."), thought("New plan:\n\nLook for the museum's own site.")]


def audited(*messages, possible=False):
    history = [{"role": "human", "content": "Plan a day at the harbour."}, *messages]
    return audit({"history": history}, possible=possible)


def places(report):
    return [(loss.hop, *loss.also_at) for loss in report.losses]


def test_one_nudge_to_carry_on_is_no_repeat_but_a_second_is():
    steps = [told(HOURS), clicked("Museum", "home"), told(HOURS), clicked("Visit", "visit")]
    assert not audited(*steps).losses
    assert places(audited(*steps, told(HOURS), clicked("Map", "map"))) == [(3,)]


def test_a_task_that_was_answered_or_left_is_a_repeat_when_it_comes_back():
    assert places(audited(told(HOURS), {"role": "WebSurfer", "content": "Ten to five."}, told(HOURS))) == [(2,)]
    left = [told(HOURS), clicked("A", "a"), told(PRICES), clicked("B", "b"), told(HOURS)]
    assert (places(audited(*left)), places(audited(*left, possible=True))) == ([], [(3,)])
    (loss,) = audited(*left, clicked("C", "c"), *REPLAN).losses
    assert "went on to stall" in loss.why


def test_a_loop_is_one_finding_however_the_instructions_are_worded():
    tasks = (HOURS, "Open the visitors' page.", "Try the link once more.")
    report = audited(*(step for n, task in enumerate(tasks) for step in (told(task), clicked("Visit", "home", n))))
    assert places(report) == [(2, 3)]
    assert not audited(told(HOURS), clicked("Next", "one"), told(PRICES), clicked("Next", "two")).losses


def test_a_new_plan_replaces_the_history():
    report = audited(told(HOURS), clicked("Museum", "home"), *REPLAN, told(HOURS), clicked("Museum", "home", "09:05"))
    assert [hop.kind for hop in report.hops] == ["instruction", "compaction", "instruction"]
    assert not report.losses


def judged(satisfied):
    verdict = {"reason": "The ferry's prices are still to be found.", "answer": satisfied}
    return thought("Updated Ledger:\n" + json.dumps({"is_request_satisfied": verdict}, indent=2))


def ended(how, answer):
    return {
        "role": "Orchestrator (termination condition)",
        "content": f"{how}\nFINAL ANSWER: {answer}\nSCENARIO.PY COMPLETE",
    }


def test_a_flat_answer_from_a_run_that_was_stopped_unfinished():
    work = [judged(False), told(PRICES), clicked("Ferry", "ferry")]
    (loss,) = audited(*work, ended("Max rounds (2) reached.", "$14")).losses
    assert (loss.kind, loss.sent) == ("open_as_settled", "The ferry's prices are still to be found.")
    assert (loss.received, "Max rounds (2) reached" in loss.why) == ("FINAL ANSWER: $14", True)
    assert not audited(*work, ended("Max rounds (2) reached.", "Unable to determine")).losses
    assert not audited(*work, judged(True), ended("No agent selected.", "$14")).losses
