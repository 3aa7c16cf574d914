"""Classes, confusions and mistakes."""
