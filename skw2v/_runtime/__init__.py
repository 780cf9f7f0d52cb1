"""What every kernel and estimator stands on: threads, dispatch, seeds and progress."""
