"""Findings and changes as text for people and programs, one file a format. Nothing here prints."""
