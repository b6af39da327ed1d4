"""Exports, model cards and the Hub."""
