"""The bundled example studies, all simulated."""

from pathlib import Path

from accentadapt.files.results.output import write_files

EXAMPLES = Path(__file__).parent


def copy_examples(folder: Path) -> list[Path]:
    """Copy each example to a folder of its own, and return the study files.

    A file that is already there stays, since the user may have edited it.
    """
    studies = []
    for study in sorted(EXAMPLES.glob("*/study.toml")):
        target = folder / study.parent.name
        absent = [file for file in study.parent.iterdir() if not (target / file.name).exists()]
        write_files(target, {file.name: file.read_bytes() for file in absent})
        studies.append(target / study.name)
    return studies
