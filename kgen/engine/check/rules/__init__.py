"""The built-in rules, by system. Every module here is loaded, so a new one needs no registering."""
