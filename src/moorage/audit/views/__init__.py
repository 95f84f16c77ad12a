"""What the commands show of a snapshot, other than findings."""
