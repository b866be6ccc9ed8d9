"""Finds the code that a request is about, with no model.

Open one `index.Index(project)`; everything else takes it. `ranking.Ranking` orders files for a request,
`imports.Imports` and `references` link them, `excerpts` quotes them, and `snapshot.take` builds the ten items.
`summary`, `history`, `manifests` and `words` stand alone. Text from `Index` is raw: redact what you show of it.
"""
