"""The classes of English words that show where a name begins and ends, and whom "he" or "she" can mean."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_WOMEN = _words(
    """abigail aisha alice alison amanda amelia amy ana angela ann anna anne annie audrey barbara beth betty carmen
    carol caroline catherine charlotte chloe christine claire clara daisy deborah diana donna dorothy elena elizabeth
    ella ellen emily emma eva eve fatima fiona grace hannah helen ingrid irene isabel isabella jane janet jennifer
    jenny jessica jill joanna judith julia julie karen kate katherine katie laura lauren leah lena lily linda lisa liz
    louise lucy margaret maria marie martha mary maya megan melanie melissa mia michelle molly monica nancy natalie
    nicole nina nora olga olivia patricia paula priya rachel rebecca rita rosa ruth sally sandra sara sarah sofia
    sophia sophie stephanie sue susan tina vanessa wendy zoe"""
)
_MEN = _words(
    """aaron adam ahmed alan albert alexander alfred andrew anthony arthur ben benjamin bill bob brian bruce carl carlos
    charles christopher colin dan daniel dave david dennis donald edward eric felix frank fred gary george greg hans
    harry henry hugo ian ivan jack jacob jake james jason jeff jim joe john jonathan jose joseph josh juan karl keith
    ken kevin larry leo liam louis lucas ludwig luis luke marco mark martin matt matthew michael mike mohammed muhammad
    nathan neil nick noah oliver omar oscar patrick paul pedro pete peter philip pierre raj richard rob robert roger
    ryan samuel scott sean simon stephen steve steven ted thomas tim tom tony victor walter william"""
)
GIVEN_NAMES = {**dict.fromkeys(_WOMEN, "she"), **dict.fromkeys(_MEN, "he")}
"""Common given names, each with its usual pronoun. Any other name may go with either."""

_FEMALE = _words(
    """aunt daughter girl girlfriend granddaughter grandma grandmother lady miss mom mother mrs ms mum niece princess
    queen sister wife woman"""
)
_MALE = _words(
    """boy boyfriend brother dad father grandfather grandpa grandson guy husband king lord man mr nephew prince sir son
    uncle"""
)
_EITHER = _words(
    """assistant baby boss child client colleague cousin coworker customer dentist doctor friend landlord lawyer manager
    neighbor neighbour nurse partner roommate student teacher"""
)
PERSON_NOUNS = {**dict.fromkeys(_FEMALE, "she"), **dict.fromkeys(_MALE, "he"), **dict.fromkeys(_EITHER, "")}
"""Nouns for a person, each with the pronoun that it calls for, if it calls for one."""

PRONOUNS = {"his": "he", "her": "she", "its": "it", "their": "they"} | {
    each: each for each in ("he", "she", "it", "they")
}
ROLES = _words("user assistant system tool human ai bot agent")
"""A speaker who is called one of these has no name."""

PLACE_PREPOSITIONS = _words("in at on near into through over under during since until")
MOTION_VERBS = _words("be come drive fly go move relocate return ride sail travel walk")
"""After one of these, "to" and "from" lead to a place."""

OPENING_VERBS = _words(
    """add ask book bring buy call cancel catch check come contact drop email feed fetch find finish fix follow forget
    get give go greet hear help hire interview introduce invite join keep know leave let like listen look love make meet
    message notify order pay phone pick ping put read remember remind ring run say schedule see sell send show speak
    start stop take talk teach tell text thank try use visit want watch write"""
)
"""Verbs that often begin an order or a note, as in "Call Tom" and "Met Sarah"."""
OPENING_WORDS = _words(
    """afterwards although apparently besides dear earlier eventually finally fortunately hopefully however later
    luckily maybe meanwhile obviously perhaps presently probably recently sadly soon suddenly thereupon though
    thus unfortunately unless whenever whereupon whether yet"""
)
"""Other words that often stand before a name at the start of a clause, and are no part of it."""

PARTICLES = _words("al bin bint dos el ter van")
"""Small words within a name, which are content words anywhere else."""
SAINTS = _words("st saint")
PLACE_NOUNS = _words(
    """academy bay cafe cathedral chapel church college cross day eve hall hospital hotel inn island lane park road
    school square street theatre university"""
)
"""One of these continues a name after its possessive, as in "King's College"."""
