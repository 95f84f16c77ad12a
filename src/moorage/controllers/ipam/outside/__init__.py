"""The source for pools whose addresses an outside system keeps.

The token's record decides. Its resource is chosen once, by a conditional write, before the claim is committed;
nothing outside is deleted unless that record, read afterwards, names another resource or is being released.

So a token that is still Pending has never been shown to a machine, and is released without evidence. Once a claim is
gone, the evidence decides about its token, and the record of the address follows that.
"""
