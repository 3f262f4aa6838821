"""What a column's name says about it."""

from __future__ import annotations

import re

UNNAMED = "unnamed "  # followed by its position, for a column whose header cell is empty

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")
_SERIAL = "id|no|nr|nbr|num|number|nummer|code|key|name"
_INDIVIDUAL = (
    "patient|subject|participant|person|individual|respondent|user|customer|client|household"
    "|student|employee|speaker|writer|animal|mouse|donor|specimen|proband|teilnehmer"
)
# Alone, these name a kind or a count as often as an individual.
_WITH_SERIAL = "account|family|session|device|encounter|pat|patienten|probanden|kunden|fall"
_ID = re.compile(
    rf"(.* )?(id|uuid|guid|identifier|identifiant)|id .*|pid|subj|mrn"
    rf"|({_INDIVIDUAL})( ?({_SERIAL}))?|({_WITH_SERIAL}) ?({_SERIAL})"
)
_KIND_ID = re.compile(r"(.* )?(type|status|category|class|level|source|disposition) id")
_INDEX = re.compile(rf"{UNNAMED}1|Unnamed: 0(\.\d+)?|\.\.\.1")
_ROW_NUMBER = re.compile(
    r"(row|record|case|sample|serial|obs)( ?(id|no|nr|num|number|names?))?|index|idx|no|nr|"
)


def _words(name: str) -> str:
    return " ".join(_WORD_BREAK.sub(" ", name).lower().split())


def is_id_name(name: str) -> bool:
    """Return True for 'id', 'PatientID' and 'subject', and False for 'patient age' and 'acid'."""
    return bool(_ID.fullmatch(_words(name)))


def is_group_name(name: str) -> bool:
    """Return whether the name is an id's, but not a category's such as 'admission_type_id'."""
    return is_id_name(name) and not _KIND_ID.fullmatch(_words(name))


def is_date_name(name: str) -> bool:
    """Return True for 'date', 'AdmissionDate', 'Geburtsdatum' and 'DOB', and False for 'updates'."""
    return bool(re.search(r"\b(date|(birth|start|end)date\b|dob\b|fecha\b)|datum\b", _words(name)))


def is_index_name(name: str) -> bool:
    """Return True for a first column without a name, also once pandas or readr has given it one."""
    return bool(_INDEX.fullmatch(name))


def is_row_number_name(name: str) -> bool:
    """Return True for names such as 'row', 'case no' and 'index', and for a column without one."""
    words = _words(name)
    return words.startswith(UNNAMED) or is_index_name(name) or bool(_ROW_NUMBER.fullmatch(words))
