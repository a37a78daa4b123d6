"""Find environments, read their files, lay `extends`, and remember where each value was written."""
