"""The address book: the table's own places, which settle the last metres."""
