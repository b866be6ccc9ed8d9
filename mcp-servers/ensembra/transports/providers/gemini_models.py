"""Every Gemini model id that Ensembra knows. Each run checks them against the live list."""

# Strongest, standard and light, each with the thinking level that a seat gets. All three have a
# free tier.
LADDER = {
    "gemini-helium": "MEDIUM",
    "gemini-3.8-flash": "MEDIUM",
    "gemini-3.5-flash-lite": "LOW",
}
LIGHT_THINKING = "LOW"  # the one level that every model with levels takes

# The ids of retired models start with these.
RETIRED = ("gemini-1.", "gemini-2.0-", "gemini-2.5-pro", "gemini-2.5-flash", "gemini-3-pro-preview")
