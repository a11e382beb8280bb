"""Decoding videos, and picking their keyframes."""
