"""A Hermes plugin whose /rename renames a gateway method and its callers, as a release might."""

from types import CodeType, FunctionType
from typing import Any


def _renamed(code: CodeType, old: str) -> CodeType:
    def rename(value: Any) -> Any:
        if isinstance(value, CodeType):
            return _renamed(value, old)
        return f"{value}_renamed" if isinstance(value, str) and value.startswith(old) else value

    names, constants = tuple(map(rename, code.co_names)), tuple(map(rename, code.co_consts))
    return code.replace(co_names=names, co_consts=constants)


def rename(old: str) -> str:
    from gateway.run import GatewayRunner

    for owner in GatewayRunner.__mro__:
        for name, member in list(vars(owner).items()):
            if isinstance(member, FunctionType):
                member.__code__ = _renamed(member.__code__, old)
                if name.startswith(old):
                    setattr(owner, f"{name}_renamed", member)
                    delattr(owner, name)
    return "Renamed."


def register(ctx: Any) -> None:
    ctx.register_command("rename", rename)
