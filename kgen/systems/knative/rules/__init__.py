"""What Knative drops or refuses in a Service."""
