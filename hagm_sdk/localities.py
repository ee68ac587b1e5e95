"""The cities and postcodes that a table covers, to tell when a text names some other."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from hagm_sdk.text.parse import Address, areas

_POSTCODE = re.compile(r"\b(\d\d)\d{3}\b")
_USUAL_SHARE = 0.2
"""A table is taken to name its cities, or its postcodes, if this share of its rows do."""


def place_names(address: Address) -> list[str]:
    """What an address says of where its street is: city, district, postcode and the like."""
    if address.han:
        return areas(address.before)
    return [word for word in f"{address.before} {address.after}".split() if len(word) > 1]


def _regions(address: Address) -> list[str]:
    """Its cities, or else its province, or the first two digits of its postcode."""
    if not address.han:
        return _POSTCODE.findall(address.after)
    named = areas(address.before)
    cities = [area for area in named if area.endswith("市")]
    return cities or [area for area in named if area.endswith("省") and area != "台湾省"]


@dataclass(frozen=True)
class Localities:
    """`regions` is empty for a table that does not say where it is; nothing is foreign to that."""

    regions: frozenset[str] = frozenset()
    names: frozenset[str] = frozenset()
    """Provinces, districts and towns that many rows name."""

    @classmethod
    def of(cls, addresses: Sequence[Address]) -> "Localities":
        """The localities of a table."""
        regions = [_regions(address) for address in addresses]
        if sum(map(bool, regions)) < _USUAL_SHARE * len(addresses):
            return cls()
        counts = Counter(name for address in addresses for name in place_names(address))
        usual = {name for name, count in counts.items() if count > len(addresses) / 100}
        return cls(frozenset().union(*regions), frozenset(usual))

    def including(self, addresses: Sequence[Address]) -> "Localities":
        """These localities and those of some further addresses."""
        if not self.regions:
            return self
        return Localities(self.regions.union(*map(_regions, addresses)), self.names)

    def is_foreign(self, address: Address) -> bool:
        """Whether an address names a city or postal region, and it is none of the table's."""
        if not self.regions or not (address.before if address.han else address.after):
            return False
        regions = _regions(address)
        if not regions or not self.regions.isdisjoint(regions):
            return False
        known = self.names.intersection(place_names(address))
        if not address.han:
            return not known and any(not region.endswith("市") for region in self.regions)
        if regions[0].endswith("省"):
            return not known and any(name.endswith("省") for name in self.names)
        # A known district under a city of a similar name is a misspelt or a renamed city.
        alike = any(set(regions[0][:-1]) & set(region[:-1]) for region in self.regions)
        return not (alike and any(not name.endswith("省") for name in known))
