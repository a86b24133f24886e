"""The little that the engine knows of particular languages. Text in any other is matched by its statistics alone."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def at_word_start(*patterns: str) -> str:
    """Join patterns that each begin with a plain letter, and must begin a word.

    This matches as a leading `\\b` would, but lets a search skip to those letters, which is several times quicker.
    """
    return "|".join(rf"{pattern[0]}(?<!\w.){pattern[1:]}" for pattern in patterns)


FOREIGN_QUESTION_WORDS = _words(
    """wer wem wessen wann wo wie warum welche welcher welches welchen welchem
    qui quoi quel quelle quand combien pourquoi quien cual cuando donde"""
)
FUNCTION_WORDS = FOREIGN_QUESTION_WORDS | _words(
    """a about above after again against all also am an and any are arent as at be because been before being below
    between both but by can cant could couldnt did didnt do does doesnt doing dont down during each few for from
    further had hadnt has hasnt have havent having he her here hers herself him himself his how i if in into is isnt
    it its itself just many me might more most much must my myself no nor not of off on once only or other our ours
    ourselves out over same shall she should shouldnt so some such than that the their theirs them themselves then
    there these they this those through to too under until up upon very was wasnt we were werent what when where which
    while who whom whose why will with wont would wouldnt you your yours yourself yourselves
    l d j qu"""
)
"""English function words, elided articles, and question words, which are rare in statements yet say nothing."""

QUESTION_CHARACTERS = frozenset("什么麼哪谁誰吗嗎呢")

_IRREGULAR = """become became, begin began begun, break broke broken, bring brought, build built, buy bought,
    catch caught, choose chose chosen, come came, draw drew drawn, drink drank drunk, drive drove driven,
    eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought, find found, fly flew flown,
    forget forgot forgotten, get got gotten, give gave given, go went gone goes, grow grew grown, hear heard,
    hide hid hidden, hold held, keep kept, know knew known, lead led, learn learnt, leave left, lend lent, lose lost,
    make made, mean meant, meet met, pay paid, ride rode ridden, run ran, say said, see saw seen, seek sought,
    sell sold, send sent, sing sang sung, sit sat, sleep slept, speak spoke spoken, spend spent, stand stood,
    steal stole stolen, swim swam, take took taken, teach taught, tell told, think thought, throw threw thrown,
    understand understood, wake woke woken, wear wore worn, win won, write wrote written,
    birth born, die death, choose choice, lose loss,
    child children, foot feet, knife knives, man men, mouse mice, tooth teeth, wife wives, wolf wolves, woman women"""
BASE_FORMS = {form: base for base, *forms in map(str.split, _IRREGULAR.split(",")) for form in forms}
"""Irregular English forms, which a stemmer cannot reduce."""

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
TIME_WORDS = _words(
    """yesterday today tonight tomorrow ago last next minute hour day week weekend month year century
    monday tuesday wednesday thursday friday saturday sunday"""
) | (frozenset(MONTHS) - {"may"})
NUMBER_WORDS = _words("two three four five six seven eight nine ten eleven twelve twice hundred thousand million")

ASKS_FOR_TIME = re.compile(
    at_word_start(
        r"how long\b", r"w(?:h(?:at|ich) (?:year|month|day|date|time)|ann|elchem jahr)\b", r"quand\b", r"cuándo\b"
    )
    + r"|w(?<=^w)hen\b|何时|什么时候|哪一?年|いつ"
)
ASKS_FOR_NUMBER = re.compile(
    at_word_start(r"how (?:many|much|old)\b", "wie ?viel", "combien", "cuánt[oa]") + "|多少|いくつ|いくら"
)
ASKS_IN_ENGLISH = re.compile(
    r"\W*(?:wh(?:at|ich|o|ose|ere|en|y)|how|does|did|should|(?:am|are|can|do|have|was|will) (?:i|we|you))\b",
    re.IGNORECASE,
)
QUESTION_MARKS = ("?", "？", "؟")

# The classes of English words by which `shapes.py` reads a sentence. A word that is in none is a content word.
COPULAS = _words("am is are was were be been being")
AUXILIARIES = _words("has have had having do does did will would can could shall should might must")
HEDGES = _words("would could should might maybe perhaps if")
NEGATIONS = _words("not no never longer anymore cannot stop stops stopped quit quits")
FIRST_PERSONS = _words("i we")
OWNERS = _words("my our")
THIRD_PERSONS = _words("he she it they his her its their")
ARTICLES = _words("a an the")
NAME_JOINERS = _words("of de del della der di du da la le von ibn")
PREPOSITIONS = _words(
    "about above after against at before below between by during for from in into near off on over since through to"
    " under until up down with"
)
PLACE_PREPOSITIONS = _words(
    "in at on near from under above below behind beside between inside outside next opposite upstairs downstairs"
)
SPEECH_VERBS = _words("say mention tell talk")
"""Any stored sentence is something that was said, so it need not have these."""
CHANGE_VERBS = _words(
    "moved moves changed switched became rose risen increased decreased dropped raised lowered rescheduled postponed"
    " relocated renamed updated"
)
CHANGE_MARKERS = _words("now currently nowadays actually correction update instead")
"""Words by which a speaker says that a statement takes the place of an earlier one."""
ADDITION_MARKERS = _words("also too another sometimes")
"""Words by which a speaker says that a statement stands beside an earlier one."""
FILLERS = _words(
    "oh ah ok okay yes yeah yep hey hi hello wow haha thanks thank please sorry well so just really still usually"
    " always often mostly anyway btw fyi oops wait congrats woah whoa aww yup nope"
)
RELATIVE_DAYS = _words("yesterday today tonight tomorrow")
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
HONORIFICS = _words("dr mr mrs ms mx miss prof professor doctor sir aunt uncle")
COMMON_OPENERS = _words(
    """awesome best books cheers congratulations cool definitely enjoy everyday excited family feel feels friends glad
    good great happy hope keep life looks love luck music nature nice people seems sounds stay sure take things time
    times work come go dear o long one look now stop listen"""
)
ABBREVIATIONS = _words("dr mr mrs ms mx prof st mt jr sr inc ltd co corp bros vs")

FRAMING = re.compile(
    r"^\W*(?:(?:please|hey|hi|ok|okay|so|sorry|(?:can|could|would|will) you|i forgot"
    r"|i(?: want| need| would like|'d like) to know"
    r"|(?:tell|remind|show) (?:me|us)(?: (?:all|more|everything|something|anything))?(?: about| of)?|explain|describe"
    r"|(?:what )?do (?:you|we) (?:happen to )?(?:know|remember|recall)(?: about| of)?|what can you tell me about"
    r"|what (?:did|have) i (?:tell|told|say|said)(?: you)? about|what(?: is|'s) meant by|define)\b[\s,:]*)+"
    r"|(?<=^what) happened(?= (?:on|in|last|this|yesterday|today|\w+ \w+ ago)\b)"
    r"|\bthe (?:meaning|definition) of(?-i:(?= [A-Z`'\"]))"
    r"|(?<=\w) (?:mean|stand for|again|please)(?=\W*$)",
    re.IGNORECASE,
)
"""Words that put a question, and are no part of what it asks about."""
SIGN_OF_LATER_FRAMING = re.compile(" (?:happened|mean|definition|stand for|again|please)")
"""In lower case, every framing has one of these unless it begins the question. This is much quicker to search for."""
ASKS_FOR_EARLIER = re.compile(
    r"\b(?:before|previous(?:ly)?|earlier|former(?:ly)?|(?<!how )old)\b",
    re.IGNORECASE,
)
BESIDE_A_VALUE = re.compile(r"\b(?:(?P<later>after)|before) (?P<value>[^,?]+)", re.IGNORECASE)
ASKS_FOR_LATEST = re.compile(r"\b(?:latest|last|newest|recent(?:ly)?)\b", re.IGNORECASE)
ASKS_FOR_EARLIEST = re.compile(
    r"\b(?:first|earliest|(?:original|initial)(?:ly(?=\W*$)|(?! (?!of )\w+ (?:of|for) ))|(?<=[iI] )originally)\b", re.I
)
TIME_MARKERS = _words(
    """before now currently current still nowadays anymore ever usually previous previously earlier former formerly old
    original originally initial initially latest last newest recent recently first earliest"""
)
NAMING_WORDS = _words("name called named")
SOFT_WORDS = TIME_MARKERS | NAMING_WORDS | _words("kind type sort time long often far exactly happen happened thing")
"""A question may have these although its answer does not."""
USED_TO = re.compile(r"\b(?:I|we|you|he|she|they|did \w+(?: \w+)?)( used?)(?= to (?:be |\w+(?: \w+)?\W*$))")
"""As in "Where did I use to work?", which is not about using anything."""
SAYS_NOTHING = re.compile(
    r"\W*(?:(?:hmm+|um+|oh|ok|okay|well|sorry|sure|good question|(?:just |give me |wait )?(?:a|one) "
    r"(?:moment|sec(?:ond)?|minute)|hold on|hang on|checking(?: \w+){0,4}"
    r"|no (?:idea|clue)|(?:i'?m |i am )?not sure|never mind"
    r"|thanks(?: a lot)?|thank you|you're welcome|hi|hello|bye|got it|noted|lol|haha"
    r"|i (?:do ?n[o']t|can'?t|cannot) (?:know|remember|recall|find|tell|say|have (?:any|that|your))(?: \w+){0,6}"
    r"|(?:let me|i'll|i will) (?:check|see|think|look|find|have a look)(?: \w+){0,4})\b\W*)+$",
    re.IGNORECASE,
)
"""A pleasantry, or a reply that puts an answer off or says that there is none."""
_CALLED_OFF = r"(?:cancell?ed|called off|scrapped|abandoned|discontinued|withdrawn)"
CALLED_OFF = re.compile(rf"(?:{_CALLED_OFF}\b|(?:off|postponed|not happening)\W*$)")
"""What is said of a thing that no longer stands, whatever was said of it before."""
CALLS_OFF = re.compile(rf"\b(?:I|[Ww]e|[Tt]hey)(?:['’]ve| have)? {_CALLED_OFF} ((?:the|my|our)(?: \w+){{1,3}})(?=\W*$)")
AMENDS = re.compile(
    r"\W*(?:(?:oh|ah)\b\W*)?"
    r"(?P<opening>(?:(?:wait|oops|correction|scratch that|my (?:mistake|bad)|no|sorry|actually|hang on)\b\W*)++)?"
    r"(?:(?P<meant>i meant(?: to say)?|(?(opening)i mean|(?!))|make (?:that|it)|(?:that|it) should (?:be|say)) "
    r"|(?P<pronoun>it|that)(?:['’]s| is| was| has| got)?(?: been)?"
    rf"(?: (?:moved|changed|rescheduled|postponed) to|(?= {_CALLED_OFF}| actually )|(?(opening)|(?!))) "
    r"|(?(opening)(?<=[,:.!] )|(?!))"
    r"|(?=.+, i meant?\W*$))",
    re.IGNORECASE,
)
"""The words before the new value, in a correction that does not name its subject."""
SAYS_YES_OR_NO = re.compile(r"\W*(?:(?:yes|yeah|yep|no|nope|sure|ok|okay|thanks|please|i do|i don't)\b\W*)+$", re.I)
ASKS_YES_OR_NO = re.compile(r"\W*(?:am|is|are|was|were|do|does|did|ha(?:s|ve|d)|can|could|will|would|should)", re.I)
SPEAKS_OF_SELF = re.compile(r"(?:I|[Mm]y)\b")
