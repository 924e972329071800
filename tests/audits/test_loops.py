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


def test_a_task_is_a_repeat_only_once_it_was_answered():
    assert places(audited(told(HOURS), {"role": "WebSurfer", "content": "Ten to five."}, told(HOURS))) == [(2,)]
    steps = [step for page in ("home", "visit", "map") for step in (told(HOURS), clicked(page, page))]
    assert (places(audited(*steps)), places(audited(*steps, possible=True))) == ([], [(3,)])


def test_a_second_try_is_no_loop_and_neither_is_scrolling():
    assert not audited(told(HOURS), clicked("Visit", "home"), told(PRICES), clicked("Visit", "home"), *REPLAN).losses
    views = (clicked("Down", "home", f"The viewport is positioned {n}0% down.") for n in range(3))
    assert not audited(*(step for view in views for step in (told("Scroll down."), view))).losses


def test_instructions_that_bring_nothing_back():
    def unanswered(task):
        return told(task), thought("Next speaker WebSurfer")

    (loss,) = audited(*unanswered(HOURS), *unanswered(PRICES), told("Open the map."), clicked("Map", "map")).losses
    assert (loss.kind, loss.sent, loss.also_at) == ("result_lost", HOURS, (2,))
    assert not audited(*unanswered(HOURS), told(PRICES), clicked("Map", "map")).losses


def captained(task, *messages):
    asked = "How much rain fell on Bergen harbour in March?"
    opening = f"You are given: (1) a task\n# General Task\n{asked}\n# Task and suggestions from manager\n{task}"
    return audit([{"role": "user", "name": name, "content": text} for name, text in (("Lead", opening), *messages)])


def test_a_request_that_never_reaches_the_team():
    (loss,) = captained("Fix the indentation error.", ("Coder", "It is fixed.")).losses
    assert (loss.kind, loss.sent) == ("value_lost", "How much rain fell on Bergen harbour in March?")
    assert not captained("Fix the indentation error.", ("Coder", "Fixed. Bergen harbour had 90 mm of rain.")).losses


def test_work_that_ends_on_made_up_data():
    def lost(code):
        runs = (("load()", "1 (execution failed)", "No such file: rain.csv"), (code, "0 (execution succeeded)", "90"))
        steps = (
            message
            for source, ending, output in runs
            for message in (
                ("Coder", f"```python\n{source}\n```"),
                ("Computer_terminal", f"exitcode: {ending}\nCode output: {output}"),
            )
        )
        return [loss.kind for loss in captained("Find March's rain on Bergen harbour.", *steps).losses]

    assert (lost("# Simulated dataset\nreport()"), lost("load('march.csv')")) == (["result_lost"], [])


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
