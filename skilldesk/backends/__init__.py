"""Calling a language model within a cap on spending, for the judge, trials and the router."""
