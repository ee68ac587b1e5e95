"""Learning from a table what its streets, doors and localities are."""

from hagm_sdk.book.structure.address import Address, Part, Role
from hagm_sdk.book.structure.addresses import Addresses
from hagm_sdk.book.structure.learning import learn_addresses

__all__ = ["Address", "Addresses", "Part", "Role", "learn_addresses"]
