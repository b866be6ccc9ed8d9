"""Makes the mock of the Anthropic API report a usage that follows from each request's size."""

import json
from collections import Counter
from contextlib import contextmanager
from threading import local
from unittest import mock

from tests.support import anthropic

BYTES_PER_TOKEN = 4


class Metered:
    """A model that is billed. Whatever an agent has sent before is read from the cache."""

    def __init__(self, model):
        self.model = model
        self.bills = {}  # by agent, where None is the main thread
        self.models = {}
        self._sent = Counter()
        self._current = local()

    def __call__(self, request):
        blocks = self.model(request)
        agent = request.agent_id
        size = request.size // BYTES_PER_TOKEN
        read = min(self._sent[agent], size - 1)
        self._sent[agent] = size
        output = len(json.dumps(blocks)) // BYTES_PER_TOKEN
        self._current.output = output
        self._current.usage = {
            "input_tokens": 1,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": size - read - 1,
            "output_tokens": 1,  # the true count comes at the end of the stream
        }
        self.bills.setdefault(agent, Counter()).update(
            requests=1,
            tokens_in=size,
            cache_read=read,
            cache_write=size - read - 1,
            tokens_out=output,
        )
        self.models[agent] = request.model
        return blocks

    @property
    def seats(self):
        return {agent: bill for agent, bill in self.bills.items() if agent}

    @property
    def tokens_of_seats(self):
        return sum(bill["tokens_in"] + bill["tokens_out"] for bill in self.seats.values())

    @contextmanager
    def reporting(self):
        plain = anthropic._events

        def events(message):
            for name, data in plain({**message, "usage": self._current.usage}):
                if name == "message_delta":
                    data["usage"] = {"output_tokens": self._current.output}
                yield name, data

        with mock.patch.object(anthropic, "_events", events):
            yield self
