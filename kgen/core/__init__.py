"""The vocabulary that the engines and the systems share."""
