"""A scripted stand-in for the model APIs, so that real agent CLIs run with no account or network.

request.py   reads a request, whichever API it came by
script.py    picks the reply: the words that a prompt can use are listed there
reply.py     what a reply can be
wire.py      writes a reply in each API's own shape
server.py    serves it, and lets a test script, hold and watch it
"""

from support.model.reply import Call, Failure, Reply
from support.model.request import Request
from support.model.script import DONE, HELLO, PLAN
from support.model.server import Model

__all__ = ["DONE", "HELLO", "PLAN", "Call", "Failure", "Model", "Reply", "Request"]
