def step():
    print("done")
