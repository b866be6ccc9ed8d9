"""The rules from the first round of proposals to the plan."""
