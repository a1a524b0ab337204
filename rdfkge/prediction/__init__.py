"""From a trained model to calibrated, consistent, explained predictions."""
