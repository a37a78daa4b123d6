"""One trial of the forest experiment: prints its accuracy in the form that Katib collects."""

import argparse

from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score

parser = argparse.ArgumentParser()
parser.add_argument("--trees", type=int, required=True)
parser.add_argument("--depth", type=int, required=True)
parser.add_argument("--criterion", default="gini")
options = parser.parse_args()

forest = RandomForestClassifier(options.trees, max_depth=options.depth, criterion=options.criterion, random_state=0)
print(f"accuracy={cross_val_score(forest, *load_digits(return_X_y=True)).mean():.4f}")
