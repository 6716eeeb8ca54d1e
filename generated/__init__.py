# Written by `halfmax generate`. Do not edit: change the declaration and run that again.
"""The built-in models: one module each, mathematics only."""

MODULES: dict[str, str] = {
    'emax': 'model_emax',
    'sigmoid-emax': 'model_sigmoid_emax',
    '4pl': 'model_4pl',
    '5pl': 'model_5pl',
    '5pl-alternate': 'model_5pl_alternate',
    'brain-cousens': 'model_brain_cousens',
    'log-logit': 'model_log_logit',
    'linear': 'model_linear',
    'quadratic': 'model_quadratic',
    'cubic': 'model_cubic',
    'quartic': 'model_quartic',
    'semi-log': 'model_semi_log',
    'log-log': 'model_log_log',
    'exponential': 'model_exponential',
    'two-parameter-exponential': 'model_two_parameter_exponential',
    'bi-exponential': 'model_bi_exponential',
    'hyperbola': 'model_hyperbola',
    'hyperbola-linear': 'model_hyperbola_linear',
    'bi-hyperbola': 'model_bi_hyperbola',
    'two-site-competition': 'model_two_site_competition',
    'gaussian': 'model_gaussian',
    'point-to-point': 'model_point_to_point',
    'cubic-spline': 'model_cubic_spline',
}
ALIASES: dict[str, str] = {
    '4P': '4pl',
    '5P': '5pl',
    '5P-alternate': '5pl-alternate',
}
NOISES: dict[str, str] = {
    'proportional': 'noise_proportional',
    'combined': 'noise_combined',
    'lognormal': 'noise_lognormal',
}
JOINT_MODULES: dict[str, str] = {
    'exposure-emax': 'joint_exposure_emax',
    'bolus-emax': 'joint_bolus_emax',
    'bolus-effect-emax': 'joint_bolus_effect_emax',
    'oral-emax': 'joint_oral_emax',
    'oral-effect-emax': 'joint_oral_effect_emax',
}
