import json

from tests.support.client import Client


def test_arguments_that_arrive_as_json_text_are_understood(project):
    with Client(project) as client:
        menu = client.call("settings")
        question = menu["questions"][0]
        answers = json.dumps({question["question"]: question["options"][0]["label"]})
        chosen = {"menu": menu["menu"], "answers": answers}
        assert not client.request("tools/call", name="settings", arguments=chosen)["result"][
            "isError"
        ]
        as_text = {"disputes": "[]", "resume": "false"}
        typed = {"disputes": [], "resume": False}
        first, second = (
            client.request("tools/call", name="advance", arguments=given)["result"]
            for given in (as_text, typed)
        )
        assert first == second
