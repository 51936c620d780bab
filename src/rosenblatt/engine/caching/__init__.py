"""Keeping compiled kernels on disk: what names a kernel's file, and how that file is written and found."""
