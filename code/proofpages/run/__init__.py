"""Running posts in Jupyter kernels, and knowing when a stored run still holds."""
