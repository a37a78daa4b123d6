"""Rules: what the cluster would refuse, drop or never schedule."""
