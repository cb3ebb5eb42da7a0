"""Stands in for a driver's session, in tests that give the driver its screens themselves."""


class SessionHandle:
    def __init__(self, record):
        self.record = record

    def observe(self, evidence):
        pass

    def remember(self, key, value):
        if value is None:
            self.record.memo.pop(key, None)
        else:
            self.record.memo[key] = value
