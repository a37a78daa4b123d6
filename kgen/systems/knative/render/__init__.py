"""What sets Knative's flags."""
