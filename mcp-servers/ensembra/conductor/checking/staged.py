"""What the checks must be shown in place of the working files, when a review is of the index."""

from __future__ import annotations

from ensembra.conductor.core.run import Run
from ensembra.evidence.diffs import review_range
from ensembra.evidence.repo.working_files import Entry
from ensembra.git import own_folder
from ensembra.pipeline.risk.path_roles import is_cache, is_source


def unlike_working_files(run: Run) -> dict[str, Entry]:
    """Returns the staged version of each file that has another in the working tree.

    Untracked code may be just what the commit would lack, so it is taken away.
    """
    if not run.state.options.get("staged"):
        return {}
    history = review_range.open_history(run.project.root)
    head = history.commit()
    untracked = [
        path
        for path in review_range.untracked_files(history)
        if is_source(path) and not is_cache(path)
    ]
    staged = review_range.committed(history, head, None)
    working = review_range.uncommitted(history, head, untracked)
    versions = {path: committed for path, (committed, _) in working.items()}
    versions.update({path: entry for path, (_, entry) in staged.items()})
    own = f"{own_folder(history.root)}/"
    return {
        path: entry
        for path, entry in versions.items()
        if staged.get(path) != working.get(path) and not path.startswith(own)
    }
