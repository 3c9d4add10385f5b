"""A run on disk: its files, and its summary."""

import json
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from pydantic import ValidationError

from sacmt5.errors import UserError
from sacmt5.evidence.summary import Summary
from sacmt5.export.runtime import ROLES, Model, Models, file_name

FORMAT = 2
SUMMARY, CONFIG, POSITIONS, BOOKS = "summary.json", "config.toml", "positions.csv", "books.csv"
WEIGHTS, BARS, TREE, REPORT = "weights.npz", "bars.npz", "MQL5", "report.html"
USER_MODEL = "policy.onnx"


@dataclass(frozen=True)
class Run:
    folder: Path
    summary: Summary

    def models(self) -> Models:
        roles = (role for role in ROLES if role in self.summary.models)
        files = (file_name(self.summary.label, self.summary.inputs, one) for one in roles)
        paths = [next((self.folder / TREE).rglob(name), None) for name in files]
        models = Models(*(Model(path.read_bytes() if path else b"") for path in paths))
        if models.sha256() != self.summary.models_sha256:
            self.require_trained()
            raise UserError(
                f"The ONNX files in {self.folder} are missing, or are not those tested. "
                f'Write them again with: sacmt5 export "{self.folder}"'
            )
        return models

    def books(self) -> pd.DataFrame:
        """The test's orders, charges and profit at each time, summed over the symbols."""
        path = self.folder / BOOKS
        try:
            books = pd.read_csv(path, index_col="time")
            books = books.set_axis(pd.DatetimeIndex(books.index)).astype({"orders": int})
            books = books.drop(columns="symbol", errors="ignore").groupby("time").sum(skipna=False)
            is_whole = abs(books["net"].sum(skipna=False) - self.summary.test.net_money) < 1
            if is_whole and books.index[-1].date() >= self.summary.tested.last.date():
                return books
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            pass
        raise UserError(f"{path} is missing or damaged. Restore it from a copy, or train again.")

    @property
    def has_models(self) -> bool:
        """`evaluate` writes a summary too, with no models beside it."""
        return any((self.folder / name).exists() for name in (CONFIG, WEIGHTS, TREE))

    def require_trained(self) -> None:
        if not self.has_models:
            raise UserError(
                f"{self.folder} holds an evaluation, and no models. Give the folder that train "
                f"wrote for {self.summary.name}."
            )


def open_run(folder: Path | str) -> Run:
    folder = Path(folder)
    path = folder / SUMMARY
    if not path.is_file():
        raise UserError(f"{folder} is not a run: it has no {SUMMARY}. Give a folder from train.")
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise UserError(
                f"{folder} has format {stored['format']}, and this sacmt5 reads up to {FORMAT}. "
                "Upgrade sacmt5."
            )
        return Run(folder, Summary.model_validate(stored))
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        cause = error.errors()[0]["loc"] if isinstance(error, ValidationError) else error
        raise UserError(
            f"{path} is damaged ({cause}). Restore it from a copy, or train again."
        ) from error
