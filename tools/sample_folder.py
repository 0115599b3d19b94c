"""What the scripts that simulate the sample projects share. Run one as `python -m tools.sample_gyro`."""

import shutil
from pathlib import Path

from brbstudio.project.project import Project
from brbstudio.storage.archive import entries


def write_sample(name: str, project: Project) -> None:
    folder = Path(__file__).resolve().parent.parent / "sample_projects" / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for file, data in entries(project).items():
        (folder / file).write_bytes(data)
