"""From a table's columns to a model's inputs, and to the design of a joint fit."""
