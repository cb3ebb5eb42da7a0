"""JSON-RPC for one client: pygls tracks the requests, and this adds strict types, real errors and orjson."""

import json
import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any

import msgspec
import orjson
from cattrs import Converter
from lsprotocol.types import CANCEL_REQUEST, CancelParams
from pygls.exceptions import (
    JsonRpcException,
    JsonRpcInternalError,
    JsonRpcInvalidParams,
    JsonRpcInvalidRequest,
    JsonRpcMethodNotFound,
    JsonRpcParseError,
)
from pygls.protocol import JsonRPCProtocol
from pygls.server import JsonRPCServer

from callboard.calls.verb import Verb
from callboard.errors import Refusal
from callboard.system import framing
from callboard.verbs import VERBS

log = logging.getLogger(__name__)

# LSP's RequestFailed. The refusal's own code is in `data.code`.
REFUSED = -32803
_BUG = "Callboard hit a bug, and may have done only part of that."

_converter = Converter(omit_if_default=True)
_host = JsonRPCServer(JsonRPCProtocol, lambda: _converter)
# Failures are answered and logged where they happen.
_host.report_server_error = lambda error, source: None  # type: ignore[method-assign]


class Request(msgspec.Struct):
    jsonrpc: str
    method: str
    id: int | str | None = None
    # Lua can't tell an empty object from an empty array.
    params: dict[str, Any] | tuple[()] | None = None


def encode(message: dict[str, Any]) -> bytes:
    return framing.message(orjson.dumps({"jsonrpc": "2.0", **message}, default=_as_json))


def _as_json(value: object) -> orjson.Fragment:
    return orjson.Fragment(msgspec.json.encode(value))


def notification(method: str, params: object) -> bytes:
    return encode({"method": method, "params": params})


class Protocol(JsonRPCProtocol):
    def __init__(
        self,
        send: Callable[[bytes], None],
        run: Callable[[Verb, Any], Awaitable[object]],
        on_replied: Callable[[], None],
    ) -> None:
        super().__init__(_host, _converter)
        self._send, self._run, self._on_replied = send, run, on_replied
        # After `stdio`, the client may be any language client, whose `shutdown` is not our verb.
        self.is_lsp = False
        self.exit_code: int | None = None
        self._was_shut_down = False

    @property
    def in_flight(self) -> int:
        return len(self._request_futures)

    def receive(self, body: bytes) -> Verb | None:
        """Act on one message. Returns its verb if it was a call."""
        try:
            request = msgspec.convert(document := _parse(body), Request)
        except msgspec.ValidationError as error:
            known = document.get("id") if isinstance(document, dict) else None
            message_id = known if type(known) is int and known.bit_length() < 64 else None
            self.fail(message_id, JsonRpcInvalidRequest(f"That is no JSON-RPC request: {error}."))
            return None
        except (ValueError, RecursionError) as error:
            self.fail(None, JsonRpcParseError(f"That is not JSON: {error}."))
            return None
        params, verb = request.params or {}, VERBS.get(request.method)
        self.is_lsp = self.is_lsp or bool(verb and verb.begins_lsp)
        if self.is_lsp and request.method in ("shutdown", "exit"):
            self._end_as_lsp(request)
        elif request.id is None:
            self._notify(request.method, params)
        elif request.id in self._request_futures:
            self.fail(request.id, JsonRpcInvalidRequest("A request with this id is still running."))
        else:
            self._handle_request(request.id, request.method, params)
            return verb
        return None

    def fail(self, message_id: int | str | None, error: JsonRpcException) -> None:
        self._send_response(message_id, error=error.to_response_error())

    def fail_on_frame(self, cause: str) -> None:
        """The stream can't be followed any further."""
        self.fail(None, JsonRpcInvalidRequest(cause, data={"code": "bad_frame"}))
        self.exit_code = 1

    def cancel_all(self) -> None:
        for future in list(self._request_futures.values()):
            future.cancel()

    def _end_as_lsp(self, request: Request) -> None:
        if request.id is not None:
            self._send_response(request.id)
        if request.method == "exit":
            self.exit_code = 0 if self._was_shut_down else 1
        self._was_shut_down = True

    def _notify(self, method: str, params: dict[str, Any]) -> None:
        # Verbs are requests: as a notification, a refusal would go unheard.
        if method == CANCEL_REQUEST and isinstance(params.get("id"), int | str):
            self._handle_notification(method, CancelParams(params["id"]))

    def _get_handler(self, feature_name: str) -> Callable[[Any], Any]:
        if (verb := VERBS.get(feature_name)) is None:
            raise JsonRpcMethodNotFound(f"There is no verb {feature_name[:100]!r}.")

        async def handle(params: dict[str, Any]) -> object:
            try:
                typed = msgspec.convert(params, verb.params)
            except (msgspec.ValidationError, UnicodeError) as error:
                cause = str(error).replace("`$.", "`")
                raise JsonRpcInvalidParams(f"{verb.name}: {cause}.", data={"code": "bad_params"}) from None
            try:
                return await self._run(verb, typed)
            except Refusal as refusal:
                data = {**refusal.data, "code": refusal.code, "plain": refusal.plain}
                raise JsonRpcException(str(refusal), REFUSED, data) from None
            except Exception as error:
                log.exception("%s failed.", verb.name)
                message = f"{verb.name} hit a bug in Callboard ({error!r}). The log has more."
                raise JsonRpcInternalError(message, data={"code": "internal", "plain": _BUG}) from None

        return handle

    def _send_handler_result(self, future: Future[Any], *, msg_id: int | str) -> None:
        super()._send_handler_result(future, msg_id=msg_id)
        self._on_replied()

    def _send_response(self, msg_id: int | str | None, result: Any = None, error: Any = None) -> None:
        outcome = {"result": result} if error is None else {"error": _converter.unstructure(error)}
        self._send(encode({"id": msg_id, **outcome}))


def _parse(body: bytes) -> Any:
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        document = json.loads(body.decode())
    # A variable that is not UTF-8 travels with lone surrogates, which orjson refuses. Nothing else may.
    try:
        env = document["params"].pop("env")
        orjson.dumps(document)
    except (TypeError, LookupError, AttributeError):
        raise ValueError("it holds text that is not Unicode, or a number that JSON does not have") from None
    document["params"]["env"] = env
    return document
