"""Giving another management cluster a share of a range, taking it back, and changing the range's home.

The home holds every address that another cluster has or may give. Each write keeps that true, so a run may stop
between any two requests, and the next run finishes its work.
"""

from moorage.sharing.giving import give
from moorage.sharing.job import Job
from moorage.sharing.new_home import take_all
from moorage.sharing.returning import take_back

__all__ = ["Job", "give", "take_all", "take_back"]
