"""Whether today's news tells which way a share moves tomorrow."""
