"""The calls of Windows that the standard library lacks, and who may open what."""

import ctypes
import functools
import re
import sys
from ctypes import byref, c_void_p
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPWSTR
from typing import Any

assert sys.platform == "win32"

kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_security = ctypes.WinDLL("advapi32", use_last_error=True)

_OWNER, _ACCESS_LIST, _NOT_INHERITED = 1, 4, 0x80000000
_TOKEN_QUERY, _TOKEN_USER = 8, 1
_SDDL_REVISION = 1
# The system and the administrators, who can take anything anyway, and whoever the owner is.
_TRUSTED = ("SY", "BA", "OW", "CO")


class _Attributes(ctypes.Structure):
    _fields_ = (("size", DWORD), ("descriptor", c_void_p), ("is_inherited", BOOL))


def check(result: int) -> int:
    """For the calls that return 0 when they fail, or -1 for a handle."""
    if result in (0, -1):
        raise ctypes.WinError(ctypes.get_last_error())
    return result


def only_for_me() -> Any:
    """The security attributes of a new object that no other user may open."""
    descriptor = _descriptor(f"O:{_me()}D:P(A;;GA;;;{_me()})")
    return byref(_Attributes(ctypes.sizeof(_Attributes), descriptor, False))


def restrict_to_me(folder: str) -> None:
    """Closes a folder to other users, with all that is made in it from now on."""
    descriptor = _descriptor(f"D:P(A;OICI;FA;;;{_me()})(A;OICI;FA;;;SY)")
    check(_security.SetFileSecurityW(folder, DWORD(_ACCESS_LIST | _NOT_INHERITED), descriptor))


def is_mine(thing: str | int) -> bool:
    """Takes a path or a handle. What an administrator makes belongs to the group."""
    return _security_of(thing, _OWNER).removeprefix("O:") in (_me(), "BA")


def is_closed_to_others(thing: str | int) -> bool:
    allowed = re.findall(r"\(A;[^)]*;([^;)]+)\)", _security_of(thing, _ACCESS_LIST))
    # With no list at all, everyone has access.
    return bool(allowed) and set(allowed) <= {_me(), *_TRUSTED}


@functools.cache
def _me() -> str:
    """As a descriptor's text names this user: by number or, for a built-in account, by two letters."""
    token, user, number = HANDLE(), (c_void_p * 32)(), LPWSTR()
    check(_security.OpenProcessToken(HANDLE(-1), _TOKEN_QUERY, byref(token)))
    try:
        check(_security.GetTokenInformation(token, _TOKEN_USER, user, ctypes.sizeof(user), byref(DWORD())))
    finally:
        kernel.CloseHandle(token)
    check(_security.ConvertSidToStringSidW(c_void_p(user[0]), byref(number)))
    return _text(_descriptor(f"O:{number.value}"), _OWNER).removeprefix("O:")


@functools.cache
def _descriptor(text: str) -> c_void_p:
    made = c_void_p()
    convert = _security.ConvertStringSecurityDescriptorToSecurityDescriptorW
    check(convert(text, _SDDL_REVISION, byref(made), None))
    return made


def _security_of(thing: str | int, part: int) -> str:
    found = ctypes.create_string_buffer(1 << 16)
    if isinstance(thing, str):
        check(_security.GetFileSecurityW(thing, part, found, len(found), byref(DWORD())))
    else:
        check(_security.GetKernelObjectSecurity(HANDLE(thing), part, found, len(found), byref(DWORD())))
    return _text(found, part)


def _text(descriptor: Any, part: int) -> str:
    text = LPWSTR()
    convert = _security.ConvertSecurityDescriptorToStringSecurityDescriptorW
    check(convert(descriptor, _SDDL_REVISION, part, byref(text), None))
    try:
        return text.value or ""
    finally:
        kernel.LocalFree(text)
