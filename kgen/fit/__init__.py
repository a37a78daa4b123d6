"""What each platform has promised, what is free, and how pods fit on its nodes."""
