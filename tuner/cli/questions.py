"""In a terminal, put a table's open questions to the user instead of ending with them."""

import shlex
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from tuner.core.errors import Prompt, Question

Read = TypeVar("Read")


def answering(read: Callable[..., Read], options: dict[str, Any]) -> Read:
    """Call `read` with the options, adding answers to them until it has no question left."""
    answered: dict[str, str] = {}
    while True:
        try:
            result = read(**options | answered)
            break
        except Question as question:
            if not (question.prompts and sys.stdin.isatty() and sys.stderr.isatty()):
                raise
            try:
                answers = _ask(question.prompts)
            except EOFError:
                raise question from None
            for option, words in answers:
                earlier = answered.get(option) or options.get(option)
                words = [*(earlier.split(",") if earlier else []), *words]
                answered[option] = ",".join(dict.fromkeys(words))
    if answered:
        flags = (
            f"--{value}" if option == "goal" else f"--{option} {shlex.quote(value)}"
            for option, value in answered.items()
        )
        _say(f"Next time, add: {' '.join(flags)}\n")
    return result


def _ask(prompts: list[Prompt]) -> list[tuple[str, list[str]]]:
    """A menu is shown once for all prompts that share it, and Enter repeats the last answer."""
    answers, menu, last = [], list[str](), ""
    for prompt in prompts:
        if list(prompt.answers) != menu:
            menu, last = list(prompt.answers), ""
            _say(f"\n{prompt.question}")
            for number, answer in enumerate(menu, 1):
                _say(f"  {number}) {answer}")
        numbers, typed = [str(number + 1) for number in range(len(menu))], ""
        while typed not in numbers:
            _say(f"{prompt.subject}Number{f' [{last}]' if last else ''}: ", end="")
            if not (line := sys.stdin.readline()):
                raise EOFError
            typed = line.strip() or last
        answers.append(prompt.answers[menu[int(last := typed) - 1]])
    return answers


def _say(text: str, end: str = "\n") -> None:
    print(text, end=end, file=sys.stderr, flush=True)
