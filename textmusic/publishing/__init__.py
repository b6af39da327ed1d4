"""What travels with a model (its training record, results and card), exports, and the Hub."""
