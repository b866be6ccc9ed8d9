"""Model calls: what a seat is told, who answers, and how the answer is checked."""
