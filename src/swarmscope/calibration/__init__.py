"""A backtest of the detectors on the user's own recordings."""
