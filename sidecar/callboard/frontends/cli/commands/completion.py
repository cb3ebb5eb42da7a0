import argparse
import re

from callboard.frontends.cli.command import Run, adds_options, runs, shows
from callboard.frontends.wording import safe
from callboard.rpc.schema import Json

# Each hands the line to us, and falls back on file names. No offer is ever evaluated.
SCRIPTS = {
    "bash": r"""
_callboard() {
  local offer
  COMPREPLY=()
  while IFS= read -r offer; do COMPREPLY+=("$offer"); done < <(
    command callboard completion bash --line="${COMP_LINE:0:COMP_POINT}" --word="$2" 2>/dev/null
  )
}
complete -o default -F _callboard callboard
""",
    "zsh": r"""
#compdef callboard
_callboard() {
  local -a offers
  offers=(${(f)"$(command callboard completion zsh --line="${words[1,CURRENT]}" 2>/dev/null)"})
  _describe callboard offers || _files
}
if [[ $funcstack[1] == _callboard ]]; then _callboard; else compdef _callboard callboard; fi
""",
    "fish": r"""
function __callboard_offers
    set -l line (commandline -cp | string collect)
    command callboard completion fish --line="$line" 2>/dev/null | string match -r '.+'
    or __fish_complete_path (commandline -ct)
end
complete -c callboard -f -k -a '(__callboard_offers)'
""",
}


@adds_options("completion")
def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=list(SCRIPTS), help="The shell that it is for.")
    parser.add_argument("--line", help=argparse.SUPPRESS)
    parser.add_argument("--word", default="", help=argparse.SUPPRESS)
    parser.epilog = (
        "In ~/.bashrc or, after compinit, ~/.zshrc: source <(callboard completion SHELL). "
        "In config.fish: callboard completion fish | source."
    )


@runs("completion")
def run(run: Run) -> int:
    shell, line = run.given.shell, run.given.line
    if line is None:
        return run.show({"script": SCRIPTS[shell].strip()})
    from callboard.frontends.cli import completion

    words = completion.words_of(line)
    for value, about in completion.offers(run.home, words).items():
        meaning = safe(" ".join(about.split())[:80])
        if shell == "bash":
            print(_for_bash(value, words[-1], line, run.given.word))
        elif shell == "zsh":
            print(re.sub(r"[\\:]", r"\\\g<0>", value) + (f":{meaning}" if meaning else ""))
        else:
            print(f"{value}\t{meaning}")
    return 0


@shows("completion")
def show(result: Json) -> str:
    return str(result["script"])


def _for_bash(value: str, typed: str, line: str, word: str) -> str:
    """Bash replaces `word`, which starts after any `:`, `=` or open quote, and quotes nothing itself."""
    rest = value[len(typed) :]
    match line.removesuffix(word)[-1:]:
        case "'":
            return word + rest.replace("'", r"'\''")
        case '"':
            return word + re.sub(r'[\\"$`]', r"\\\g<0>", rest).replace("!", r'"\!"')
    return word + re.sub(r"[^\w@%+=:,./-]", r"\\\g<0>", rest)
