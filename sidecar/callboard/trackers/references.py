"""How people name a pull request or a ticket. What could mean two means none."""

import re
from collections.abc import Iterable, Mapping

from callboard.errors import Refusal
from callboard.trackers.remotes import Repository
from callboard.trackers.trackers import Team, TicketOrigin

_SLUG = r"[\w.-]+/[\w.-]+"
_NUMBER = r"(?P<number>[1-9]\d{0,8})"
_SHORT = re.compile(rf"(?a)(?:(?P<slug>{_SLUG})#|#)?{_NUMBER}")
_URL = re.compile(rf"(?a)https?://(?P<host>[\w.-]+)/(?P<slug>{_SLUG})/(?:pull|issues)/{_NUMBER}(?:[/?#].*)?")
_LINEAR = re.compile(r"(?a)(?:https://linear\.app/[^/]+/issue/)?(?P<team>[A-Za-z0-9]+)-(\d{1,9})(?:[/?#].*)?")


def on_github(
    reference: str, known: Iterable[TicketOrigin | Refusal], names: Mapping[TicketOrigin, str]
) -> tuple[Repository, int]:
    """`names` has what GitHub calls each now, which after a rename is not what its remote says."""
    found = _SHORT.fullmatch(reference) or _URL.fullmatch(reference)
    if not found:
        raise Refusal("bad_params", f"{reference[:80]!r} is not a number, `OWNER/REPO#NUMBER` or a URL.")
    known = list(known)
    repositories = [each for each in known if isinstance(each, Repository)]
    if not repositories and isinstance(known[0], Refusal):
        raise Refusal(known[0].code, str(known[0]))
    slug, host = (found["slug"] or "").lower(), found.groupdict().get("host", "").lower()
    fitting = [
        each
        for each in repositories
        if slug in ("", each.slug.lower(), names.get(each)) and host in ("", each.host)
    ]
    slugs = ", ".join(each.slug for each in repositories)
    if not fitting:
        raise Refusal("not_in_project", f"That is not in this project, which has {slugs}. See --project.")
    if len(fitting) > 1:
        raise Refusal("ambiguous_repository", f"The project has {slugs}. Say which: `OWNER/REPO#NUMBER`.")
    return fitting[0], int(found["number"])


def ticket(
    reference: str, known: Iterable[TicketOrigin | Refusal], names: Mapping[TicketOrigin, str]
) -> tuple[TicketOrigin, str]:
    known = list(known)
    if not isinstance(team := known[0], Team):
        repository, number = on_github(reference, known, names)
        return repository, str(number)
    if not (found := _LINEAR.fullmatch(reference)):
        raise Refusal(
            "bad_params", f"{reference[:80]!r} is not a Linear ticket, such as {team.key or 'ENG'}-12."
        )
    if team.key not in ("", found["team"].upper()):
        raise Refusal("not_in_project", f"This project has the tickets of {team.key}. See --project.")
    return team, f"{found['team'].upper()}-{found[2]}"
