"""What the product tells its user, in a form that can be translated where it is shown."""


class Message:
    """An English `str.format` template and its values. A value may be a Message itself."""

    def __init__(self, template: str, /, **values: object) -> None:
        self.template = template
        self.values = values

    def __str__(self) -> str:
        return self.template.format(**self.values)

    def __repr__(self) -> str:
        return f"Message({str(self)!r})"


class Refusal(Exception):
    """Bad input or a fault outside the product. Its text names the input, the cause and the way out."""

    def __init__(self, template: str, /, **values: object) -> None:
        super().__init__(template)
        self.message = Message(template, **values)

    def __str__(self) -> str:
        return str(self.message)


class Cancelled(Exception):
    """The user stopped the run."""
