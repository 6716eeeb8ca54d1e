"""The contract between generated mathematics and the solver, and the vector arithmetic that both use."""
