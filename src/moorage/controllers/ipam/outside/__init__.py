"""The source for pools whose addresses an outside system keeps.

The token's record decides. Its resource is chosen once, by a conditional write, before the claim is committed;
nothing outside is deleted unless that record, read afterwards, names another resource or is being released.
"""
