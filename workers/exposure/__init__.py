"""How much of a firm's text is about a theme."""
