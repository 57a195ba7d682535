"""A result that an earlier release stored in format 1, and the code that it came from."""

from pathlib import Path

OLD_RESULT = Path(__file__).with_name("format1")
OLD_FIT = """
import argparse, random
from proofpages import keep

halved, doubled = lambda x: x / 2, lambda x: x * 2

@keep
def fit(options):
    print("fitting")
    return doubled(options.data_version), random.random()

random.seed(0)
"""
