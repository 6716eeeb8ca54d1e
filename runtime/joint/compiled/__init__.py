"""The compiled solver of joint fits: job → step, records → solver."""
