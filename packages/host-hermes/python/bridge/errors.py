"""How a service tells Node why it failed."""


class ServiceError(Exception):
    """`code` is one of the SDK's error codes."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
