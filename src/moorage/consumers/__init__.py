"""Which Machine, Cluster and host a claim is for, and which addresses those show.

These are facts, which the controllers and the audit share. Each draws its own conclusions from them.
"""
