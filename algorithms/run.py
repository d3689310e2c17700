"""One run of an algorithm: its parameter values, its log, its workers and its outputs."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from typing import TYPE_CHECKING, Any, TypeVar

from qgis.core import Qgis, QgsProcessingAlgorithm, QgsProcessingContext, QgsProcessingFeedback

from ..errors import Message, Refusal
from ..geodata.blocks import Work, working
from ..progress import Listener, Progress, running
from ..ui.language import tr
from .leftovers import Claims
from .outputs import Outputs, vector_layer

if TYPE_CHECKING:
    from ..ui.page import Page

Option = TypeVar("Option", bound=Enum)
_LONGEST_RANGE = 100_000


class Log(Listener):
    def __init__(self, feedback: QgsProcessingFeedback) -> None:
        super().__init__()
        self._feedback = feedback
        self._share = 0.0
        self._compiled = False

    def cancelled(self) -> bool:
        return bool(self._feedback.isCanceled())

    def advance(self, share: float) -> None:
        if share > self._share:
            self._share = share
            self._feedback.setProgress(100 * share)

    def note(self, message: Message) -> None:
        self._feedback.pushInfo(tr(message))

    def compiling(self) -> None:
        if not self._compiled:
            self._compiled = True
            self.note(Message("Compiling for this computer. That takes some seconds, the first time only."))

    def warn(self, message: Message) -> None:
        super().warn(message)
        self._feedback.pushWarning(tr(message))


class Run:
    def __init__(
        self, algorithm: QgsProcessingAlgorithm, parameters: dict[str, Any], context: QgsProcessingContext, work: Work
    ) -> None:
        self.algorithm = algorithm
        self.parameters = parameters
        self.context = context
        self.work = work
        self.outputs = Outputs(algorithm, parameters, context, work.progress)

    def given(self, name: str) -> bool:
        value = self.parameters.get(name)
        return not (value is None or value in ("", []) or (hasattr(value, "isNull") and value.isNull()))

    def value(self, kind: str, name: str) -> Any:
        """QGIS's `parameterAs<kind>`."""
        return getattr(self.algorithm, f"parameterAs{kind}")(self.parameters, name, self.context)

    def vector_layer(self, name: str) -> Any:
        """The layer behind a source, whatever part of it was chosen."""
        return vector_layer(self.algorithm, self.parameters, name, self.context)

    def integer(self, name: str) -> int:
        return int(self.value("Int", name))

    def number(self, name: str) -> float:
        return float(self.value("Double", name))

    def optional_number(self, name: str) -> float | None:
        return self.number(name) if self.given(name) else None

    def flag(self, name: str) -> bool:
        return bool(self.value("Boolean", name))

    def text(self, name: str) -> str:
        value = self.parameters.get(name)
        return ";".join(map(str, value)) if isinstance(value, list) else str(self.value("String", name)).strip()

    def choice(self, name: str, options: type[Option]) -> Option:
        return list(options)[self.value("Enum", name)]

    def codes(self, name: str) -> list[float]:
        """A list such as `2, 4; 8-10`."""
        return parse_codes(name, self.text(name))

    def report(self, page: Page) -> None:
        """Call it last, so that the page has every warning."""
        if path := self.outputs.path("REPORT"):
            warnings = [tr(message) for message in self.work.progress.listener.warnings]
            page.save(path, warnings, self._settings())

    def finish(self) -> dict[str, Any]:
        self.work.progress(1)
        return self.outputs.publish()

    def _settings(self) -> list[tuple[str, str]]:
        inputs = (each for each in self.algorithm.parameterDefinitions() if not each.isDestination())
        used = (each for each in inputs if self.given(each.name()) or each.defaultValue() is not None)
        return [(each.description(), self._shown(each)) for each in used if each.name() != "SCHEDULER"]

    def _shown(self, definition: Any) -> str:
        """Layers by name alone: reports are handed on, and a source may hold a path or a password."""
        name, kind = definition.name(), definition.type()
        if kind in ("raster", "multilayer"):
            return ", ".join(layer.name() for layer in self.value("LayerList", name))
        if kind == "source":
            return str(self.value("Source", name).sourceName())
        if kind == "enum":
            return str(definition.options()[self.value("Enum", name)])
        if kind == "boolean":
            return tr("yes") if self.flag(name) else tr("no")
        if kind == "crs":
            return str(self.value("Crs", name).userFriendlyIdentifier(Qgis.CrsIdentifierType.ShortString))
        if kind == "number":
            return f"{self.number(name):.10g}"
        return os.path.basename(self.text(name)) if kind == "file" else self.text(name)


def parse_codes(name: str, text: str) -> list[float]:
    codes: list[float] = []
    for word in (
        re.sub(r"(?<=\d)(\s*–\s*|\s+-\s+)(?=\d)", "-", text).translate(str.maketrans(",;，；、[]", " " * 7)).split()
    ):
        span = re.fullmatch(r"([0-9]{1,15})-([0-9]{1,15})", word)
        if span and 0 <= int(span[2]) - int(span[1]) < _LONGEST_RANGE:
            codes += range(int(span[1]), int(span[2]) + 1)
        elif re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]*)?", word):
            codes.append(float(word))
        else:
            raise Refusal(
                "{name} holds “{word}”, which is not a number. Give a list such as 2, 4, 8-10.", name=name, word=word
            )
    return codes


@contextmanager
def started(
    algorithm: QgsProcessingAlgorithm,
    parameters: dict[str, Any],
    context: QgsProcessingContext,
    feedback: QgsProcessingFeedback | None,
) -> Iterator[Run]:
    log = Log(feedback or QgsProcessingFeedback())
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    threads = context.maximumThreads() if context.maximumThreads() > 0 else cores
    clustered = algorithm.parameterDefinition("SCHEDULER") and parameters.get("SCHEDULER")
    scheduler = algorithm.parameterAsString(parameters, "SCHEDULER", context).strip() if clustered else ""
    running.add(log)
    try:
        with working(threads, Progress(log), scheduler) as work:
            run, scratch = Run(algorithm, parameters, context, work), Claims("terrasift-")
            try:
                scratch.add(work.scratch)
                run.outputs.prepare()
                yield run
            except OSError:
                run.outputs.require_room()  # names the file and the cause, as GDAL does not
                raise
            finally:
                run.outputs.discard()
                scratch.release()
    finally:
        running.discard(log)
