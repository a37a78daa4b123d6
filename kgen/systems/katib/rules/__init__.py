"""What Katib refuses of an Experiment, and what it accepts and then cannot run."""
