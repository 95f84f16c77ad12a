"""Turns a network team's spreadsheet into AddressReservations."""
