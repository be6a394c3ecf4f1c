"""Words that say nothing of an article's subject: English function words, and a newswire's own."""

STOP_WORDS = frozenset(
    """
    about above according across after again against ago all almost along already also although
    always am among an and another any anyone anything are aren around as at be became because
    become been before being below between both but by can cannot could couldn did didn do does
    doesn doing don done down during each either else enough even ever every few for from further
    get gets got had hadn has hasn have haven having he her here hers herself him himself his how
    however if in including into is isn it its itself just last less like made make many may me
    might more most much must my neither next no nor not now of off often on once one only onto or
    other others our ours out over own per rather really same several she should since so some
    something still such than that the their theirs them themselves then there these they this those
    though three through thus to too toward towards two under until up upon us very via was wasn we
    well were weren what when where whether which while who whom whose why will with within without
    would wouldn yet you your
    monday tuesday wednesday thursday friday saturday sunday
    said say says told reporting editing reuters bloomberg factbox inc corp co ltd plc
    """.split()
)
