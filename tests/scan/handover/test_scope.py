"""What a handover's request is taken to mean."""

import pytest

from ensembra.scan.handover import scope
from ensembra.scan.index.index import Index
from ensembra.store.project import Project


@pytest.mark.parametrize(
    "request_, kind, name",
    [
        ("the whole project", "project", ""),
        ("./", "project", ""),
        ("cart.py, shop/utils.py", "path", "shop/cart.py, shop/utils.py"),
        ("what is in shop/", "path", "shop"),
        ("the total of the shop", "subject", "the total of the shop"),
        ("CI/CD", "subject", "CI/CD"),
    ],
)
def test_a_request_is_the_project_or_paths_or_a_subject(project, request_, kind, name):
    found = scope.read(Index(Project(str(project))), request_, "")
    assert (found.kind, found.name) == (kind, name)


def test_a_mistyped_path_is_refused_with_the_nearest(project):
    with pytest.raises(scope.NoSuchScope, match="shop/cart.py") as raised:
        scope.read(Index(Project(str(project))), "shop/carts.py", "")
    assert raised.value.code == "no-such-scope"
