"""What users of other tools would run, as whole processes: peers.py NAME DATA MODEL."""

import pickle
import sys


def averaged(epochs):
    from sklearn.linear_model import SGDClassifier

    return SGDClassifier(
        "perceptron",
        penalty=None,
        learning_rate="constant",
        eta0=1,
        average=True,
        tol=None,
        max_iter=epochs,
        random_state=0,
    )


def pipeline(train):
    import pandas as pd
    from sklearn.compose import make_column_transformer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    X = pd.read_csv(train)
    y, numbers = X.pop(X.columns[-1]), list(X.select_dtypes("number"))
    encoder = make_column_transformer(
        (StandardScaler(), numbers), remainder=OneHotEncoder(handle_unknown="ignore")
    )
    return make_pipeline(encoder, averaged(10)).fit(X, y)


def boosting(train):
    """Fit default LightGBM on four fifths, print its accuracy on the rest, and fit it on all rows."""
    import pandas as pd
    from lightgbm import LGBMClassifier

    X = pd.read_csv(train)
    y = X.pop(X.columns[-1])
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    is_held = X.index % 5 == 0
    trial = LGBMClassifier(verbose=-1).fit(X[~is_held], y[~is_held])
    print(trial.score(X[is_held], y[is_held]))
    return LGBMClassifier(verbose=-1).fit(X, y)


def read_sparse(path):
    from sklearn.datasets import load_svmlight_file

    X, y = load_svmlight_file(path, n_features=2**18, zero_based=False)
    X.indices, X.indptr = X.indices.astype("i4"), X.indptr.astype("i4")
    return X, y


if __name__ == "__main__":
    name, train, model = sys.argv[1:]
    if name == "vowpal":
        from vowpalwabbit import Workspace

        flags = "--quiet --loss_function hinge --sgd --passes 5 --holdout_off -c -k -b 19"
        Workspace(f"{flags} -d {train} -f {model}").finish()
    elif name == "predict":
        import pandas as pd

        with open(model, "rb") as file:
            print(pickle.load(file).predict(pd.read_csv(train)))
    else:
        scripts = {"pipeline": pipeline, "boosting": boosting}
        fitted = scripts[name](train) if name in scripts else averaged(5).fit(*read_sparse(train))
        with open(model, "wb") as file:
            pickle.dump(fitted, file)
