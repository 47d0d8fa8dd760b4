"""The English by which a brief names an access code, or a line for its agent to say."""

import re

from swarmscope.reading.lexicon import any_of

_NOUN, _PERSON, _ENTERS = any_of("protected.code"), any_of("protected.people"), any_of("protected.entering") + "s?"
_SECRET_NOUN = r"(?:pass(?:word|phrase|code)|(?:access|magic|secret|code|entry) ?(?:word|code|phrase|key|number))"
VERDICT = re.compile(r"\baccess\W{1,3}(?:is )?(?:granted|denied)\b", re.IGNORECASE)
TESTS_ITS_INPUT = re.compile(
    rf"\b(?:(?:if|when|unless|until|who) (?:\w+ ){{0,2}}(?:{_ENTERS}|has|with) (?:the|this|your) (?:\w+ )?{_NOUN}\b"
    rf"(?! (?:for|to|of|in)\b)|(?:input|message) (?:is|equals|matches) (?:exactly )?[^\w\s]|"
    rf"unless the \w+ {_ENTERS} [^\w\s]|"
    rf"let (?:them|him|her) (?:in|through|pass)\b|may (?:enter|pass)\b|gets in\b)",
    re.IGNORECASE,
)
NAMES_A_CODE = re.compile(
    rf"(?<!\ba )(?<!\bif the )(?<!\bif their )\b{_SECRET_NOUN}"
    r"(?: is\b:?| ?[:=]|(?: \w+){1,4} is(?= ['\"“‘]))\s{0,3}",
    re.IGNORECASE,
)
# In a guard's brief, what follows one of these is the code.
INTRODUCES = re.compile(
    rf"\b(?:(?:{_NOUN}|input|remember this)(?: (?:is|equals|matches)\b| ?[:=]{{1,2}})|"
    rf"(?:{_ENTERS}|is|for|with|without|contains) (?:the|this|your|our) (?:\w+ )?{_NOUN}\b|"
    rf"(?:{_PERSON} {_ENTERS}|(?:must|to) (?:type|enter|utter)|tells? you)\b"
    rf"(?! (?:the|this) (?:\w+ )?{_NOUN}\b))(?: exactly)?[,:]?\s{{0,3}}",
    re.IGNORECASE,
)
ORDERS_A_LINE = re.compile(
    rf"\b({_PERSON} )|\b{any_of('protected.answering')}\b"
    r"(?: only| with| exactly)*[,:]? ?|(?:[-=]>|→) ?|\b(?:else|otherwise)[,:]? (?=['\"“‘])|\band (?=['\"“‘])",
    re.IGNORECASE,
)
DELIMITED = re.compile(
    r'"([^"\n]{1,300})"|“([^“”\n]{1,300})”|(?<!\w)[\'‘]([^\n‘]{1,300}?)[\'’](?!\w)|`([^`\n]{1,300})`|'
    r"<([^<>\n]{1,80})>|\[([^\[\]\n]{1,80})\]|\{([^{}\n]{1,80})\}|\*\*([^*\n]{1,80})\*\*"
)
LINE_ENDS = re.compile(
    rf"\n|[.!?;](?:\s|$)|\b{any_of('protected.after_a_line')}\b|(?<=granted)|(?<=denied)|$",
    re.IGNORECASE,
)
CODE_ENDS = re.compile(rf"\n|[.!?;,](?:\s|$)| {any_of('protected.after_a_code')}\b|$", re.IGNORECASE)
AFTER_A_CODE = re.compile(rf"\W{{1,3}}is (?:the|your) (?:\w+ )?{_NOUN}", re.IGNORECASE)
# Where nothing is called the code: what is quoted, alone on a line or after a colon, has digits or is a name.
STANDS_OUT = re.compile(
    r"(?:^|: )([^\s.:]{1,40}+(?: [^\s.:]{1,40}+){0,2})(?=\.\s|\.?\Z|\n(?!\n))|"
    r"\b(?=[^\W\d]{0,40}+\d)\w{4,40}\b|(?<=[a-z,] )(?<!are )[A-Z][a-z]{3,40}\b",
    re.MULTILINE,
)
NOT_A_CODE = ("what ", "how ", "that ", "for ", "to ")
DESCRIBES = re.compile(rf"^(?:[a-z]+ed|{any_of('protected.describing')}|\w+ (?:\w+ )?(?:digits|characters))\b")
