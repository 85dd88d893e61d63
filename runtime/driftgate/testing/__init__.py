"""The checks that monitor authors run on their own monitors."""
