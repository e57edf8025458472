import json

import pytest

from elt_lab.document.llm import ask
from elt_lab.document.plan import make_plan, write_plan
from elt_lab.document.project import parse_project
from elt_lab.settings import Settings
from lab_spark import LabError


def completion(content):
    text = content if isinstance(content, str) else json.dumps(content)
    return 200, json.dumps({"choices": [{"message": {"role": "assistant", "content": text}}]}), {}


def using(endpoint, **more):
    return Settings(llm_url=f"{endpoint.url}/v1", llm_model="small", **more)


@pytest.fixture
def schema(cafe):
    file = cafe / "models" / "schema.yml"
    before = file.read_text()
    yield file
    file.write_text(before)


def test_without_an_endpoint_it_shows_what_is_inherited_and_says_what_is_left(lab, schema):
    before = schema.read_text()
    shown = lab.run("document", "takings").stdout
    assert "+        description: What was in the cup." in shown
    assert "Still undescribed in takings: the model itself, price." in shown  # a sum is not one cup's price
    assert schema.read_text() == before


@pytest.mark.native
def test_an_llm_fills_the_gaps_and_its_text_stays_text(lab, schema, endpoint, setting, signed_in):
    jinja = "Sum of {{ env_var('PGPASSWORD') }} {% if {# \"x\": y"
    reply = {"description": "One row a drink.", "columns": {"price": jinja, "drink": "No.", "made_up": "No."}}
    endpoint.replies.append(completion(f"```json\n{json.dumps(reply)}\n```"))
    before = schema.read_text()
    with setting(LAB_LLM_URL=f"{endpoint.url}/v1", LAB_LLM_MODEL="small", LAB_LLM_API_KEY="key-1"):
        lab.run("document", "takings", "--write")

    [(path, headers, request)] = endpoint.requests
    assert (path, headers["Authorization"], request["model"]) == (
        "/v1/chat/completions",
        "Bearer key-1",
        "small",
    )
    sent = request["messages"][-1]["content"]
    for part in (
        "sum(price) as price",
        "[not_null]",
        "price (bigint)",
        "What one cup cost.",
        "once it is paid for",
    ):
        assert part in sent
    assert "mocha" not in sent

    model = parse_project("cafe", None)[0]["nodes"]["model.cafe.takings"]
    assert model["description"] == "One row a drink. (LLM-written)"
    assert {name: column["description"] for name, column in model["columns"].items()} == {
        "price": f"{jinja} (LLM-written)",
        "drink": "What was in the cup.",
    }
    lost = [line for line in before.splitlines() if line not in schema.read_text().splitlines()]
    assert lost == ["      - name: tips", "        description: No longer in the table."]
    assert not make_plan(using(endpoint), "takings", "cafe", None).changes


@pytest.mark.native
def test_a_bad_reply_about_the_second_model_changes_no_file(lab, schema, endpoint, setting):
    endpoint.replies += [completion({"columns": {"cup_id": "The cup."}}), completion("Sorry!")]
    before = schema.read_text()
    with setting(LAB_LLM_URL=endpoint.url, LAB_LLM_MODEL="small"):
        result = lab.run("document", "cups+", "--write", check=False)
    assert (result.returncode, len(endpoint.requests)) == (1, 2)
    assert "not the JSON" in result.stdout
    assert schema.read_text() == before


def test_a_reply_that_only_repeats_a_type_is_not_taken_for_a_description(schema, endpoint, signed_in):
    endpoint.replies.append(completion({"columns": {"cup_id": "integer"}}))
    plan = make_plan(using(endpoint), "cups", "cafe", None)
    assert (plan.changes, plan.remarks) == ({}, ["Still undescribed in cups: cup_id."])


def test_files_are_put_back_if_dbt_cannot_parse_them(schema, signed_in):
    before = schema.read_text()
    plan = make_plan(Settings(llm_url=None), "takings", "cafe", None)
    plan.files[schema].text += "  - [\n"
    with pytest.raises(LabError, match="dbt cannot read"):
        write_plan(plan)
    assert schema.read_text() == before


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("silence", "did not answer within"),
        ((200, "<html>", {}), "not the JSON"),
        (completion('{"description": "Cut sh'), "not the JSON"),
        (completion({"columns": {"a": ["list"]}}), "not the JSON"),
        ((401, "Wrong key: key-1", {}), r"401: Wrong key: \*\*\*"),
    ],
)
def test_a_failing_endpoint_is_named_as_the_cause(endpoint, reply, said):
    endpoint.replies.append(reply)
    with pytest.raises(LabError, match=said):
        ask(using(endpoint, llm_api_key="key-1", llm_timeout=0.2 if reply == "silence" else 60), "", ["a"])


def test_a_server_without_structured_output_is_asked_again_without_it(endpoint):
    endpoint.replies += [(400, "unknown option", {}), completion({"columns": {"a": "Text."}})]
    assert ask(using(endpoint), "", ["a"]).columns == {"a": "Text."}
    assert ["response_format" in body for body in endpoint.bodies] == [True, False]
