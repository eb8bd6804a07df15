"""Timings beside the peers, and the peers' set-up that the tests share."""
