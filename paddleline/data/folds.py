"""Under cross-validation each training sample has a fold, and val is those that are in one."""

FOLDS_FILE = "folds.npy"  # in the cache
NO_FOLD = -1  # of a sample that is never held out
