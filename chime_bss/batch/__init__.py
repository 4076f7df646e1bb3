"""A corpus run: plan, run, resume, report. It knows nothing of the mathematics."""
