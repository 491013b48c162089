"""From likelihood maps to a labelled, measured vessel graph."""
