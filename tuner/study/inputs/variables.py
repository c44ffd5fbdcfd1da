"""Environment variables: which of them someone has set on purpose, and which have changed."""

import os
import re
from collections.abc import Mapping

from tuner.study.keys import digest

DIGITS = 4  # of a variable's digest: enough to show a change, and too few to give a value away

_OF_THE_SHELL = ("_", "PWD", "OLDPWD", "SHLVL")  # these change without anyone's setting them
# These differ from one login or job to the next, and many programs name them.
_OF_THE_SESSION = re.compile(
    r"(SSH|XDG|DBUS|SLURM|PBS|LSB|LSF|SGE|OAR|_?CONDOR|PMIX?|OMPI|TMUX|TERM|LC|BASH|CONDA|VSCODE)"
    r"(_\w+)?|\w+_(TOKEN|SECRET|PASSWORD|KEY|VISIBLE_DEVICES)|(?i:\w+_proxy)|HIST(SIZE|FILE\w*)"
    r"|PATH|HOME|USER|LOGNAME|SHELL|HOST|HOSTNAME|DISPLAY|LANG|LANGUAGE|LINES|COLUMNS|COLORTERM"
    r"|TMPDIR|TEMP|TMP|PS1|MAIL|EDITOR|PAGER|STY|WINDOWID|VIRTUAL_ENV|JOB_ID|JOB_NAME|NSLOTS"
    r"|SCRATCH"
)
_JOB_IDS = ("SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "JOB_ID")
# These reach a program through its loader or runtime, without its naming them.
OF_THE_RUNTIME = re.compile(r"(LD|DYLD|OMP|MKL|OPENBLAS|_?JAVA|JULIA)_\w+")
# Scripts name these to extend them, and each shell may do so too.
SEARCH_PATHS = ("PYTHONPATH", "LD_LIBRARY_PATH")


def variables() -> dict[str, str]:
    """A short digest of each environment variable."""
    return {
        name: digest(name + _in_any_job(value))[:DIGITS]
        for name, value in os.environ.items()
        if name not in _OF_THE_SHELL
    }


def _in_any_job(value: str) -> str:
    """A scratch folder is often named after the job."""
    for job in filter(None, map(os.environ.get, _JOB_IDS)) if os.sep in value else ():
        value = re.sub(rf"(?<!\d){re.escape(job)}(?!\d)", "", value)
    return value


def changed_variables(before: Mapping[str, str]) -> set[str]:
    return {name for name, _ in before.items() ^ variables().items()}


def deliberate(names: set[str]) -> set[str]:
    return {name for name in names if not _OF_THE_SESSION.fullmatch(name)}
