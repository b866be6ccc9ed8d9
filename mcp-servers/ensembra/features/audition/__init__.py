"""The audition, which tries models in the auditors' seats on changes with seeded defects."""
