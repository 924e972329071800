"""The ways in which a rule says which calls it stops, besides naming tools in `blocks`. One module for each."""

from passdown.rules.forms import commands, protect, until, when
from passdown.rules.forms.form import Finder, Narrower

FORMS = (commands.Commands(), protect.Protect(), until.Until(), when.When())

FINDERS = tuple(form for form in FORMS if isinstance(form, Finder))
NARROWERS = tuple(form for form in FORMS if isinstance(form, Narrower))
LISTS = ("blocks", *(name for form in FORMS for name in form.lists))
TEXTS = tuple(name for form in FORMS for name in form.texts)
BINDING = (*LISTS, *TEXTS)
"""All the fields that the gate goes by. Whatever carries a rule elsewhere has to carry these."""
