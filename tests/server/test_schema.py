import hypothesis
import schemathesis
from hypothesis import strategies
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

from passdown.server import tokens
from tests.server.scenes import scene

CHECKS = [not_a_server_error, content_type_conformance, response_schema_conformance]
schemathesis.serializer.alias("application/x-ndjson", "text/plain")


def test_generated_requests_find_no_server_error_and_replies_fit_the_schema(any_site):
    any_site.app.state.waiting.stopping = True  # So that long polls and streams end at once.
    schema = schemathesis.openapi.from_dict(any_site.client().get("/openapi.json").json())
    store, reached = any_site.store, set()
    for operation in (each.ok() for each in schema.get_all_operations()):
        # Made-up ids would stop nearly every request at 404, so most get those of a real run.
        _, places, _ = scene(store)
        secrets = [tokens.create(store, "refunds")[1], any_site.persons_token("*")]
        modes = schemathesis.GenerationMode

        @hypothesis.settings(max_examples=8, phases=[hypothesis.Phase.generate])
        @hypothesis.given(
            operation.as_strategy(modes.POSITIVE) | operation.as_strategy(modes.NEGATIVE),
            strategies.sampled_from([True, True, False]),
        )
        def send(places, secrets, case, real_ids):
            if real_ids:
                case.path_parameters = {name: places[name] for name in case.path_parameters or ()}
                case.query.pop("claim", None)
            for secret in secrets:
                reply = case.call(any_site.url, headers={"Authorization": f"Bearer {secret}"})
                case.validate_response(reply, checks=CHECKS)
                if reply.status_code < 300:
                    reached.add(case.operation.label)

        send(places, secrets)
    assert len(reached) > 30
