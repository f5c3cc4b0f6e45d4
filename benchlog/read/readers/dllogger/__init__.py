"""DLLogger's text and JSON, which `benchlog.record` also writes."""
