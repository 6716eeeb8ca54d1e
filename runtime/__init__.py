"""Global fits and profile likelihoods for dose-response, assay and PK/PD curves."""
