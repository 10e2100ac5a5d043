"""Markov chains that advance in lock-step, so that the density is called on batches.

`moves` take `walkers` to new walkers, by way of `sweep`, `refresh` and `links`, and `tuning` adapts them in burn-in.
A sampler (`joint`, `gibbs`) makes steps out of moves, which `groups` may spread over threads or a cluster. `run`
repeats the steps, stops them and checkpoints each `moment`. `front` holds the public samplers on one joint density.
"""
