"""Write a run's ONNX files and MQL5 tree again."""

from pathlib import Path

from sacmt5.progress import Progress, silent
from sacmt5.runs.expert import write_expert
from sacmt5.runs.results import write_summary
from sacmt5.steps.run_folder import TREE, Run, open_run


def export_run(folder: Path | str, *, progress: Progress = silent) -> Run:
    """Write the ONNX files and the MQL5 tree again from the saved weights."""
    run = open_run(folder)
    run.require_trained()
    progress("Exporting to ONNX")
    from sacmt5.export.convert import export_models
    from sacmt5.runs.weights import read_weights

    models = export_models(read_weights(run))
    earlier = {*run.summary.earlier_models_sha256, run.summary.models_sha256} - {models.sha256()}
    hashes = {"models_sha256": models.sha256(), "earlier_models_sha256": tuple(sorted(earlier))}
    summary = run.summary.model_copy(update=hashes)
    write_expert(run.folder, summary, models)
    write_summary(run.folder, summary)
    current = {model.content for model in models.by_role().values()}
    for path in (run.folder / TREE).rglob("*.onnx"):
        if path.read_bytes() not in current:  # Written under other package versions.
            path.unlink()
    return Run(run.folder, summary)
