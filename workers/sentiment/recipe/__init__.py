"""How the built-in model is made. Nothing here runs in a worker."""
