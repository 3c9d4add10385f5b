"""The parts of the platform that know nothing of trading. Methods have their MQL5 names."""

import calendar
import ctypes
import itertools
import re
import struct
import time
from functools import cache
from typing import ClassVar

import numpy as np

from sacmt5.export.runtime import Model
from tests.mql5.double.program import Long, ProgramStopped

INVALID_HANDLE = -1
FILE_READ, FILE_WRITE, FILE_ANSI, FILE_COMMON, CP_UTF8 = 1, 2, 32, 4096, 65001
ONNX_USE_CPU_ONLY = 64
FORMAT = re.compile(r"%[-+0-9.]*(I64)?([a-z%])")


def write(address, layout, *values):
    """Fill a variable or a struct that the EA passed by reference."""
    ctypes.memmove(address, struct.pack(layout, *values), struct.calcsize(layout))
    return True


@cache
def _types_in(template):
    return [
        str if letter == "s" else float if letter in "fge" else Long if wide else int
        for wide, letter in FORMAT.findall(template)
        if letter != "%"
    ]


class Text:
    def StringFormat(self, template, *values):
        """A format that doesn't fit its arguments prints rubbish in MQL5, so here it stops."""
        if _types_in(template) != list(map(type, values)):
            raise ProgramStopped(f"{template!r} doesn't fit {values}")
        return template.replace("I64", "") % values

    def IntegerToString(self, value):
        return str(int(value))

    def StringSubstr(self, text, start, length):
        return text[start : None if length < 0 else start + length]

    def StringFind(self, text, part):
        return text.find(part)

    def StringToUpper(self, text):
        return text.upper()

    def StringTrimLeft(self, text):
        return text.lstrip()

    def StringTrimRight(self, text):
        return text.rstrip()

    @staticmethod
    @cache
    def TimeToString(seconds, mode):
        layout = {1: "%Y.%m.%d", 3: "%Y.%m.%d %H:%M", 5: "%Y.%m.%d %H:%M:%S"}[mode]
        return time.strftime(layout, time.gmtime(seconds))

    def StringToTime(self, text):
        """What it can't read is no error, but today's date."""
        try:
            return calendar.timegm(time.strptime(text, "%Y.%m.%d %H:%M"))
        except ValueError:
            return self.TimeCurrent() // 86_400 * 86_400

    def TimeToStruct(self, seconds, address):
        parts = time.gmtime(seconds)
        return write(address, "8i", *parts[:6], (parts.tm_wday + 1) % 7, parts.tm_yday - 1)


class Files:
    """Only the common folder. As on Windows, a file has one writer at a time."""

    writers: ClassVar[dict] = {}
    _handles = itertools.count(1)

    def __init__(self, common_files):
        self.common_files, self.files = common_files, {}

    def _path(self, name, flags):
        if not flags & FILE_COMMON or re.search(r'[<>:"|?*]|\.\.', name):
            raise ProgramStopped(f"{name} is not a path in the common folder")
        return self.common_files / name.replace("\\", "/")

    def FileIsExist(self, name, flags):
        return self._path(name, flags).exists()

    def FileOpen(self, name, flags, code_page):
        path = self._path(name, flags)
        if path in self.writers:
            return INVALID_HANDLE
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            file = path.open("r+b" if flags & FILE_READ and path.exists() else "w+b")
        except OSError:
            return INVALID_HANDLE
        encoding = "utf-8" if code_page == CP_UTF8 else "cp1252"
        handle = self.writers[path] = next(self._handles)
        self.files[handle] = (file, path, encoding if flags & FILE_ANSI else "utf-16-le")
        return handle

    def FileSeek(self, handle, offset, origin):
        self.files[handle][0].seek(offset, origin)
        return True

    def FileSize(self, handle):
        self.FileFlush(handle)
        return self.files[handle][1].stat().st_size

    def FileWriteString(self, handle, text):
        file, _, encoding = self.files[handle]
        return file.write(text.encode(encoding, "replace"))

    def FileFlush(self, handle):
        self.files[handle][0].flush()

    def FileClose(self, handle):
        file, path, _ = self.files.pop(handle)
        file.close()
        del self.writers[path]


class Onnx:
    """The real onnxruntime, behind the platform's checks."""

    _model = staticmethod(cache(Model))
    has_old_graphics_card = True
    """Without a flag a model goes to CUDA, and there it fails to load."""

    def __init__(self):
        self.models, self.models_created, self.inferences, self.error = {}, 0, 0, 0

    def GetLastError(self):
        return self.error

    def ResetLastError(self):
        self.error = 0

    def OnnxCreateFromBuffer(self, address, size, flags):
        if self.has_old_graphics_card and not flags & ONNX_USE_CPU_ONLY:
            self.error = 5800
            return INVALID_HANDLE
        self.models_created += 1
        self.models[self.models_created] = (self._model(ctypes.string_at(address, size)), set())
        return self.models_created

    def OnnxRelease(self, handle):
        return bool(self.models.pop(handle))

    def set_shape(self, handle, port, index, address, count):
        model, shaped = self.models[handle]
        shape = struct.unpack(f"{count}Q", ctypes.string_at(address, 8 * count))
        if index != 0 or shape != getattr(model.signature, port).shape:
            self.error = 5808
            return False
        shaped.add(port)
        return True

    def OnnxRun(self, handle, row_address, row_bytes, output_address, output_bytes):
        model, shaped = self.models[handle]
        ports = (model.signature.input, model.signature.output)
        if len(shaped) < 2 or [row_bytes, output_bytes] != [4 * port.shape[1] for port in ports]:
            self.error = 5807
            return False
        self.inferences += 1
        row = np.frombuffer(ctypes.string_at(row_address, row_bytes), np.float32)
        output = self.infer(model, row[None])
        if output is None:
            self.error = 5803
            return False
        ctypes.memmove(output_address, output.tobytes(), output_bytes)
        return True

    def infer(self, model, row):
        return model(row)
