"""The work that a run does without a model."""
