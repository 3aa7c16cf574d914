"""The `train` section is that of text."""

from paddleline.tasks.text.model import params as text

FitParams = text.FitParams
