"""The help for the parameters of the estimators on arrays that more than one class declares."""

BATCH_SIZE = "The number of rows in one step."
CLASS_WEIGHT = (
    '"balanced" weighs rare classes up, and a dict gives each class a weight. '
    "A class's weight multiplies the ``sample_weight`` of its rows. A class of weight 0 is as if absent."
)
FIT_INTERCEPT = "Whether to learn a bias."
INIT = (
    'The first weights. "normal" draws them with a standard deviation of 0.01. '
    "To give your own, pass ``coef_init`` to ``fit``."
)
MAX_EPOCHS = "The most epochs, or passes over the rows."
MIN_MARGIN = (
    'With ``update="margin"``, a row causes an update while its label (±1) times its score is at most this.'
)
N_ITER_NO_CHANGE = "The number of epochs without a gain after which training stops."
N_JOBS_UP_TO_FOUR = "The number of threads, or -1 for all cores. None uses up to four."
RANDOM_STATE = "Seeds all that is random. None gives a new seed each time."
SHUFFLE = "Whether ``fit`` visits the rows in a new random order in each epoch."
VALIDATION_FRACTION = "The share of the rows that early stopping sets aside."
VERBOSE = "If not 0, ``fit`` shows a progress bar."
LINK = '"log" predicts exp(score), and minimises the Poisson deviance. It takes no amount below 0.'
