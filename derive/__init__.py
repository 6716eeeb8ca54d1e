"""SymPy derivations."""
