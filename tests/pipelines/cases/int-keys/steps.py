def label(names):
    print("RESULT", [names.get(label) for label in (0, 1)])
if __name__ == "__main__":
    label({0: "cat", 1: "dog"})
