"""Results as documents, tables, plots and pages. Every function returns its output, and none prints."""
