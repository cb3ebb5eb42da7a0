"""The index without a sidecar, for the tests that are tables of cases."""

import pytest

from callboard.history import finding, paging, schema, summary, usage, words
from callboard.history.index import Index
from callboard.history.messages import Root
from callboard.history.selection import Selection
from callboard.history.writer import Writer
from support.transcripts import FOLDERS


class Library:
    """Each question is asked of a new start, so whatever a read needs of the last one has to be stored."""

    def __init__(self, folder):
        self.home, self._path = folder / "home", folder / "history.db"
        self.home.mkdir()
        self._roots = [Root(harness, "", str(self.home / inside)) for harness, inside in FOLDERS.items()]
        self._writer = Writer(schema.for_writing(self._path))

    def ask(self, question, *args):
        index = Index(self._writer, self._roots)
        index.notice_changes(is_awaited=True)
        index.read([], 60)
        self.warnings = index.report().warnings
        with schema.for_reading(self._path) as database:
            return question(database, *args)

    def of(self, conversation, question, *args):
        return self.ask(lambda db: question(db, finding.by_id(db, conversation, None, is_whole=False), *args))

    def find(self, query="", **scope):
        found, _ = self.ask(finding.matching, words.terms_of(query), Selection(**scope), 100)
        return [each.conversation for each in found]

    def ids(self, query="", **scope):
        return [each.id for each in self.find(query, **scope)]

    def entries(self, conversation, **wanted):
        return self.of(conversation, paging.page, paging.Wanted(**wanted)).entries

    def texts(self, conversation, **wanted):
        return [entry.text for entry in self.entries(conversation, **wanted)]

    def work(self, conversation):
        return self.of(conversation, summary.work)

    def skipped(self, conversation):
        return self.of(conversation, summary.skipped)

    def spent(self, **scope):
        return usage.summed("", self.ask(usage.shares, Selection(**scope)))

    def close(self):
        self._writer.close()


@pytest.fixture
def library(tmp_path):
    library = Library(tmp_path)
    yield library
    library.close()
