"""Works out what changed, and lays it out for auditors."""
