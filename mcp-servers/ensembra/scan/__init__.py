"""Finds the code that a request is about, with no model.

Open one `Index(project)`; everything else takes it. Its text is raw: redact what you show of it.
Each folder imports only from those below it in this list:

- `handover` collects the facts and the reading for a handover document.
- `context` chooses what a seat reads for a request, an analysis or a diff.
- `project` describes the project as a whole.
- `ranking` orders the files for a request.
- `code` follows imports and references, and quotes lines.
- `index` reads the files, and keeps their words and symbols.
"""
