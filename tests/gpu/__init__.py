"""Checks that need a process of their own, which `test_gpu.py` starts."""
