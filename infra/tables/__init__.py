"""The one table reader, for news, prices, company lists, events and texts."""
