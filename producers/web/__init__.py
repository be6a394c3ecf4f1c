"""The web app. Its pages call the API's routes as functions."""
