"""The Processing algorithms: layers in, plain data to a workflow, outputs published."""
