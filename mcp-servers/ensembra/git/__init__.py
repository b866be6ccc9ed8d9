"""All that asks git, or reads how git has laid out a repository."""

from ensembra.git.bounds import project_root, require_project, users_folder
from ensembra.git.calls import (
    SIGNING_KEYS,
    GitError,
    Setting,
    filter_names,
    git,
    join_nul,
    program,
    read_configuration,
    require_usable_git,
    split_nul,
    without_programs,
)
from ensembra.git.layout import (
    OWN_FOLDER,
    is_linked_worktree,
    is_repository,
    is_within,
    main_worktree,
    other_worktrees,
    own_folder,
    real_name,
    without_worktrees,
)
from ensembra.git.listing import SUBMODULE, Listing, list_files, unignored_files

__all__ = [
    "OWN_FOLDER",
    "SIGNING_KEYS",
    "SUBMODULE",
    "GitError",
    "Listing",
    "Setting",
    "filter_names",
    "git",
    "is_linked_worktree",
    "is_repository",
    "is_within",
    "join_nul",
    "list_files",
    "main_worktree",
    "other_worktrees",
    "own_folder",
    "program",
    "project_root",
    "read_configuration",
    "real_name",
    "require_project",
    "require_usable_git",
    "split_nul",
    "unignored_files",
    "users_folder",
    "without_programs",
    "without_worktrees",
]
