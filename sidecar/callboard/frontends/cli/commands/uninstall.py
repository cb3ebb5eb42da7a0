import argparse
from pathlib import Path

from callboard.frontends.cli.command import Run, adds_options, runs, shows
from callboard.frontends.cli.commands import completion, scripting
from callboard.frontends.cli.output import paint
from callboard.frontends.wording import safe
from callboard.rpc.schema import Json
from callboard.system.home import Home

# Where each shell looks for a script that was saved.
COMPLETIONS = {
    "bash": ".local/share/bash-completion/completions/callboard",
    "zsh": ".zfunc/_callboard",
    "fish": ".config/fish/completions/callboard.fish",
}
SKILLS = (".*/skills/callboard/SKILL.md", ".config/*/skills/callboard/SKILL.md")


@adds_options("uninstall")
def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="End the running sessions too.")
    parser.epilog = "No data is deleted: settings, history and worktrees stay, and it says where they are."


@runs("uninstall")
def run(run: Run) -> int:
    from callboard.upkeep.uninstall import uninstall

    return run.show(uninstall(run.home, _copies(run.home), force=run.given.force))


def _copies(home: Home) -> dict[Path, str]:
    guides = [path for pattern in SKILLS for path in Path.home().glob(pattern)]
    scripts = {Path.home() / path: completion.SCRIPTS[shell] for shell, path in COMPLETIONS.items()}
    # A guide names its home's launcher. Completion serves every home, and so goes with the usual one.
    return ({} if home.root else scripts) | dict.fromkeys(guides, scripting.skill_text(home))


@shows("uninstall")
def show(result: Json) -> str:
    sections = {
        "Removed": result["removed"],
        "Your data remains": [f"{each['path']}\n      {each['about']}" for each in result["kept"]],
        "Left for you": result["next"],
    }
    lines = ["Callboard is uninstalled, and nothing of it runs."]
    for title, entries in sections.items():
        lines += (
            ["", paint(f"{title}:", "bold"), *(f"  {safe(entry)}" for entry in entries)] if entries else []
        )
    return "\n".join(lines)
