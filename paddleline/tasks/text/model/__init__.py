"""One transformer encoder for BERT and its kin, and how it is made smaller."""
