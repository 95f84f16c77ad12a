"""Whether an AddressReservation may be created or edited."""

from moorage.api.reservations import AddressReservation
from moorage.validation.admission import Decision, on_faults


def on_reservation_write(old: AddressReservation | None, new: AddressReservation) -> Decision:
    return on_faults(old.faults if old else (), new.faults, "the entry reserves nothing").warning_of(new.warnings)
