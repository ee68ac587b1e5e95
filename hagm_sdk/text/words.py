"""Word lists for languages that are written with spaces, in folded form."""

_STREET_TYPES = """
    st street str strasse | ave avenue av avenida avda | blvd boulevard bd bld boul bvd bulevar
    rd road | dr drive drv docteur doctor | ln lane | ct court crt | pl place | sq square
    ter terrace terr | pkwy parkway pky | hwy highway | cir circle | tpke turnpike
    cres crescent | aly alley | way wy | pk park | plz plaza | row | rue | quai
    imp impasse | pass passage psg | allee | rte route
    chem chemin | villa | cite | cour | cours | voie | calle | paseo | rua | via
    viale | corso | piazza | carrera | weg | platz | ул улица | пр проспект | пер переулок
"""
_OTHER_WORDS = """
    st saint | ste sainte | mt mount | ft fort | n north | s south | e east | w west
    ne northeast | nw northwest | se southeast | sw southwest | fbg faubourg fg | gal general
    mal marechal | pte porte | ext extension | ctr center centre | b bis
    first 1st | second 2nd | third 3rd | fourth 4th | fifth 5th | sixth 6th | seventh 7th
    eighth 8th | ninth 9th | tenth 10th | eleventh 11th | twelfth 12th
"""


def _groups(listing: str) -> list[list[str]]:
    return [group.split() for group in listing.strip().replace("\n", "|").split("|")]


SHORT_FORMS = {
    word: group[0] for group in _groups(_STREET_TYPES) + _groups(_OTHER_WORDS) for word in group
}
"""Each spelling's one form. The short one is chosen, as "st" has two long ones."""

STREET_TYPES = frozenset(group[0] for group in _groups(_STREET_TYPES))

_VENUES = """
    hotel inn cafe restaurant bar pub market store shop mall bank school college university library
    museum theatre theater church temple hospital clinic pharmacy station hall house tower building
    ctr office garden club co company inc ltd llc ecole lycee eglise gare musee mairie hopital
    bldg batiment entrance
"""
VENUES = frozenset(_VENUES.split())
"""Words that show a name to be a place's rather than a person's."""

_TOWN_WORDS = """
    new san santa sao los las ste mt ft n s e w upper lower city town village port lake river beach
    falls springs heights hills valley sur sous bad am
"""
TOWN_WORDS = frozenset(_TOWN_WORDS.split())
"""Words that show a name to be a town's rather than a person's."""

_LINKING_WORDS = "de du des d la le les l of the del di da do"
LINKING_WORDS = frozenset(_LINKING_WORDS.split())
"""Words that people leave out of a street's name."""
