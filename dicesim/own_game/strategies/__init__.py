"""What answers `decide` in a trial."""
