"""What the seats of a handover are given to read."""

from collections import defaultdict

from ensembra.scan.handover import facts, scope
from ensembra.scan.handover.components import Components
from ensembra.scan.handover.reading import Reading
from ensembra.scan.index.index import Index
from ensembra.store.project import Project


def test_a_warning_that_is_too_long_to_show_does_not_hide_the_next(build):
    files = {
        "long.py": f"# Beware of {'this and that, ' * 15}\nwheel.spin()\n" * 200,
        "short.py": "# Beware of the leap year.\nwheel.spin()\n",
    }
    index = Index(Project(str(build(files))))
    chosen = scope.read(index, "the whole project", "")
    parts = Components(index, chosen.files)
    found = facts.collect(index, chosen, parts, defaultdict(str))
    warnings, *_ = Reading(index, chosen, parts, found, 2_000).of("pitfalls")
    assert "Beware of the leap year." in warnings.text
