"""What makes a change risky, and where it departs from its plan."""
