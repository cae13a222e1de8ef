"""``report.html``: the answer, the ranking and the figures of ``pl``, in one file that works offline."""
