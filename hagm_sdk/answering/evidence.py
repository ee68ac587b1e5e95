"""What the ranker is told of each reading, and what it makes of that before it has learnt."""

from typing import NamedTuple

import numpy as np


class Fact(NamedTuple):
    """One number about a reading."""

    prior: float
    """What each unit of it adds to the reading's log-odds, until a table teaches better."""
    meaning: str


FACTS = {
    # The kind of reading.
    "exact": Fact(3.0, "a listed door"),
    "interpolated": Fact(2.6, "a door placed by its neighbours"),
    "street": Fact(0.3, "a street or a lane as a whole"),
    "crossing": Fact(2.5, "two streets that meet"),
    "area": Fact(-2.0, "a locality alone"),
    "postcode": Fact(1.0, "which is a postcode"),
    "similar": Fact(3.0, "a stored row of like text"),
    "model": Fact(-2.3, "the network's answer"),
    "none": Fact(-3.0, "no place of the table"),
    "verbatim": Fact(6.0, "the text is the stored row's"),
    "slack": Fact(-0.3, "the log of how far off the book may be"),
    # The street and its name.
    "size": Fact(0.3, "the log of its number of doors"),
    "matched": Fact(1.0, "the weight of its words that the text has"),
    "missing": Fact(-2.0, "the weight of those that it lacks"),
    "rarest_missing": Fact(-1.5, "the greatest of those"),
    "more_missing": Fact(-2.0, "how far that exceeds the least among the readings of doors"),
    "slips": Fact(-1.2, "typos and abbreviations"),
    "disorder": Fact(-0.3, "words out of order"),
    "intruders": Fact(-0.5, "other words in among them"),
    "touching": Fact(-0.3, "an unexplained word stands right beside the name"),
    "touching_name": Fact(-0.5, "and is a word of some street's name"),
    "second_type": Fact(-1.0, "it is a street type, and the name has its own"),
    "added_type": Fact(1.8, "it is a street type, and the name has none"),
    "swapped": Fact(-2.0, "and the name lacks a word just there"),
    "unjoined": Fact(-1.5, "nothing says that the two streets cross"),
    # The numbers.
    "gap": Fact(-1.6, "tokens between the name and the number"),
    "wrong_side": Fact(-0.9, "the table puts numbers on the other side of the name"),
    "comma": Fact(-0.5, "a comma between a number and the name after it"),
    "after_number": Fact(0.5, "another number stands right ahead, as a flat's does"),
    "run_in": Fact(-1.5, "letters run into the number from ahead"),
    "new_suffix": Fact(-0.3, "the door has a suffix, and is not listed with it"),
    "new_dash": Fact(-3.0, "that suffix is a number, which could be the door itself"),
    "likely_dash": Fact(2.5, "that number is small, or would end a range"),
    "runs_on": Fact(-1.5, "the same is true of this number, after another"),
    "ordinal": Fact(-2.5, "that suffix is several letters"),
    "odd_mark": Fact(-2.5, "the character after the number is none that the table uses"),
    "levels": Fact(0.3, "lanes on the way to the door"),
    "remarked": Fact(-0.3, "lanes that are marked otherwise than in the table"),
    "skipped": Fact(-1.5, "a section is left out"),
    "new_lane": Fact(1.5, "the lane is not listed"),
    "past_the_end": Fact(-0.2, "the number lies past the last that is listed"),
    "lost": Fact(1.5, "so far that only the street is known"),
    # The rest of the text.
    "own_locality": Fact(0.7, "localities that bear it out"),
    "other_locality": Fact(-0.5, "localities that its street is not in"),
    "remoteness": Fact(-1.5, "the log of how far outside those it lies"),
    "other_town": Fact(-1.0, "every town that the text names is far from it"),
    "left_names": Fact(-1.2, "the weight of unexplained words of street names"),
    "left_ahead": Fact(-0.3, "unexplained characters ahead of the street"),
    "left_remarks": Fact(-0.3, "other unexplained words"),
    "left_numbers": Fact(-0.8, "unexplained numbers"),
    # Rows of like text.
    "cosine": Fact(0.0, "of the two texts"),
    "log_cosine": Fact(1.8, "its log"),
    "behind_best": Fact(0.0, "the log of its ratio to the best"),
    "rank": Fact(0.0, "the log of the row's rank"),
    "covered": Fact(0.0, "the share of the row that the text has"),
    "ending": Fact(0.1, "last characters in common"),
    "same_name": Fact(0.5, "four or more of them"),
    "like_among_doors": Fact(-3.0, "it is such a row, in a table of door plates"),
    # The network, and the other readings.
    "from_model": Fact(-0.25, "the log of its distance from the network's point, in its radii"),
    "like_from_model": Fact(-1.2, "the log of that distance in 400 m, for a row of like text"),
    "from_home": Fact(-1.5, "the log of how far outside the text's first or last town it lies"),
    "from_agreed_home": Fact(-2.0, "the same, if the network's point lies in that town"),
    "beams_near": Fact(0.0, "the share of the network's beams that lie near it"),
    "support_60": Fact(0.0, "the share of the other readings within 60 m"),
    "support_200": Fact(0.0, "within 200 m"),
    "support_600": Fact(0.0, "within 600 m"),
    "support_2500": Fact(0.0, "within 2,500 m"),
    "prior": Fact(0.0, "its own share, by the priors above"),
    "doubt_of_none": Fact(1.0, "how far the network's doubt is past its limit, for no place"),
    "unknown_street": Fact(-4.0, "a numbered text, for the network's answer among door plates"),
    # The same for all readings of a text.
    "doubt": Fact(0.0, "how far the network's doubt is past its limit"),
    "radius": Fact(0.0, "the log of the network's radius"),
    "surprise": Fact(0.0, "the negative log-probability of its best cell"),
    "numbered": Fact(0.0, "the text has a number"),
    "at_home": Fact(0.0, "it names a locality of the table's"),
    "best_cosine": Fact(0.0, "that of the stored row most like it"),
}

COLUMN = {name: column for column, name in enumerate(FACTS)}
PRIORS = np.array([fact.prior for fact in FACTS.values()], np.float32)
