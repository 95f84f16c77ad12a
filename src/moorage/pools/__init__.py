"""What each pool kind may hand out. No I/O."""
