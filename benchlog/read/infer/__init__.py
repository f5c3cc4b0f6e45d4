"""Working out what the numbers of a log mean, where no format says. Lines, tables and events share these rules."""
