"""From a posterior to an estimate: the mode, draws or quadrature, marginal densities, and their files.

`workflow` reads a command's `options` and chooses its `method`. A `job` goes from `starts`, or from what was `saved`,
through `mode`, `sampling` and `marginal` to the `results`, whose `origin` tells when they are out of date.
"""
