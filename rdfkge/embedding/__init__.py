"""Models, their loss and kernels, and the trainer."""
