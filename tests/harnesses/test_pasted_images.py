"""An image that was pasted for a session reaches its model."""

import base64
import io
import json

import pytest
from PIL import Image

from support.board import eventually
from support.model import Call

pytestmark = pytest.mark.agents


def test_gemini_may_read_it_though_it_reads_nothing_outside_its_own_folders(board, model):
    session = board.start_agent("gemini", model)
    Image.new("RGB", (40, 30), "teal").save(image := io.BytesIO(), "PNG")
    data = base64.b64encode(image.getvalue()).decode()
    path = board.feed.call("prompt/image", session=session, data=data)["path"]
    assert path.startswith(str(board.home / ".gemini" / "tmp"))
    prompt = model.script("look", Call("read_file", {"file_path": path}))
    board.json("send", session, f"{prompt}\n{path}")
    eventually(lambda: any(request.results for request in model.requests), "the tool's result")
    assert any(data in json.dumps(request.body) for request in model.requests), model.last_result()
