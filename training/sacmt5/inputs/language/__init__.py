"""The expressions of `--feature` and `--policy`. docs/ideas.md is their reference.

`parser.parse` checks a text and works out its windows, with no TensorFlow. `scope.Scope` gives its
value at some rows, in ops that convert to ONNX.
"""
