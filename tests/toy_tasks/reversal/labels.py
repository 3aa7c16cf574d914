from paddleline.tasks.signals.labels import Labels

PART = Labels("reversal")
