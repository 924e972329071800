import pytest


def test_the_best_match_comes_first_however_old(run):
    agent = run.agent("a")
    best = agent.find("The carrier refunded the pickup fee")
    rare = agent.record_call("lookup", {"sku": "ZX-4471"}, {"notes": ["fragile"]})
    for number in range(150):
        agent.find(f"The {'carrier' if number % 2 else 'pickup fee'} is late, note {number}")
    assert agent.search("carrier pickup fees")[0].entry == best
    assert agent.search("late carrier zx-4471")[0].entry == rare
    assert len(agent.search("carrier", limit=3)) == 3


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("We are refunding it", "refunds"),
        ("Café Zürich", "cafe ZURICH"),
        ("注文は破損していた", "破損"),
        ("in get_user_id()", "user"),
    ],
)
def test_words_match_across_forms_accents_and_scripts(run, text, query):
    found = run.agent("a").find(text)
    assert found in [hit.entry for hit in run.search(query)]


def test_a_query_is_plain_words_and_stays_within_its_run(store, run):
    store.start("A zebra arrived damaged")
    for query in ('"damaged', "damaged AND (NOT", "damaged*:'; --", "damaged\0 & |"):
        assert [hit.entry.text[:5] for hit in run.search(query)] == ["Order"]
    assert run.search("zebra") == run.search("?!") == []


def test_a_finished_call_is_found_once_with_the_matching_passage(run):
    agent = run.agent("a")
    begun = agent.begin_call("export", {"table": "parcels"})
    assert [hit.id for hit in run.search("parcels")] == [begun.id]
    agent.finish_call(begun, "filler " * 500 + "the needle is here " + "filler " * 500)
    (hit,) = run.search("needle parcels")
    assert "the needle is here" in run.search("needle")[0].snippet
    assert hit.entry.outcome == "ok"
