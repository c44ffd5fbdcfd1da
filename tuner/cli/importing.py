"""`tuner import`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer


def import_scenario(
    scenario: Annotated[
        Path,
        typer.Argument(
            metavar="SCENARIO", help="irace's scenario or parameters, or SMAC's scenario or PCS."
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="SPEC", help="Write this file instead of printing."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
) -> None:
    """Translate a scenario of irace or SMAC into a spec."""
    from tuner.core.errors import TunerError
    from tuner.core.output import replacing
    from tuner.study.scenarios.translation import translate

    if output and output.suffix.lower() != ".toml":
        raise TunerError(f"A spec's name ends in .toml, and {output} does not. Choose another.")
    translation = translate(scenario, output.parent if output else Path())
    if output is None:
        print(translation.text, end="")
        return
    with replacing(output, force, inputs=[scenario]) as draft:
        draft.write_text(translation.text, encoding="utf-8")
    for remark in (*translation.notes, *(f"To do: {gap}" for gap in translation.gaps)):
        print(remark, file=sys.stderr)
    print(f"Wrote {output}. {'Then try' if translation.gaps else 'Try'} it:\n")
    print(f"    tuner check {shlex.quote(str(output))}")
