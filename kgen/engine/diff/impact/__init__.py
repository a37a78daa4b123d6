"""What changes do to a cluster, one file a subject. Each adds its words to the pairs."""
