"""Many small problems, by variable projection: a scan for starts, and a descent from each."""
