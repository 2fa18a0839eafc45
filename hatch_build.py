"""Copies plotly.js into the package when it is built or installed.

Reports need that one script, and none of the 40 MB of Python around it, so plotly is a dependency of the build alone.
"""

import shutil
from importlib.metadata import distribution
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CopyPlotly(BuildHookInterface):
    def initialize(self, version, build_data):
        plotly = distribution("plotly")
        licence = next(file for file in plotly.files if file.name == "LICENSE.txt")
        folder = Path("src/accentadapt/report/page")
        copies = {
            folder / "plotly.min.js": plotly.locate_file("plotly/package_data/plotly.min.js"),
            folder / "plotly-licence.txt": licence.locate(),
        }
        for ours, theirs in copies.items():
            shutil.copyfile(theirs, Path(self.root) / ours)
            build_data["artifacts"].append(f"/{ours.as_posix()}")
