"""What Trainer's webhooks refuse, and what a TrainJob does otherwise than it reads."""
