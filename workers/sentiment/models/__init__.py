"""The kinds of sentiment model, one file each."""
