"""Small changes with one seeded defect each, their clean twins, and how a review of one is marked."""
