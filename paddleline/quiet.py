"""Keeps the libraries' start-up chatter from burying our own messages."""

import os
import warnings


def quiet_libraries() -> None:
    """Call it before importing Paddle."""
    os.environ.setdefault("GLOG_minloglevel", "2")
    warnings.filterwarnings("ignore", "No ccache found")
