"""Steps of the digits pipeline. Editing one leaves the others' output alone."""

from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

TEST_SHARE = 0.2


def load():
    return load_digits(return_X_y=True)


def split(x, y, seed):
    return train_test_split(x, y, test_size=TEST_SHARE, random_state=seed)


def train(x, y, trees, seed):
    return RandomForestClassifier(trees, random_state=seed).fit(x, y)


def score(model, x_test, y_test):
    accuracy = float(model.score(x_test, y_test))
    print(f"accuracy {accuracy:.3f}")
    return accuracy
