"""The pods that KServe makes."""
