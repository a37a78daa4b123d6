"""The pods that KServe and Katib make."""
