"""Which ignored files a tool makes again by itself. What isn't known to be one is someone's work."""

import functools
import os
import re
from pathlib import Path
from typing import Literal

Kind = Literal["cache", "output", "other"]

# Installed packages and caches. Nothing in them is anyone's work.
_CACHE = re.compile(
    r"node_modules|bower_components|__pycache__|__pypackages__|.+\.egg-info|Pods|DerivedData|xcuserdata"
    r"|\.(\w+[_-])?cache|\.(eggs|tox|nox|hypothesis|gradle|kotlin|terraform|dart_tool|stack-work|pnpm-store)"
    r"|\.(next|nuxt|svelte-kit|astro|angular|docusaurus|expo|turbo|vite|nx|nyc_output)|htmlcov"
)
# A folder that holds one of these is a cache or an environment, whatever its name.
_IN_A_CACHE = ("pyvenv.cfg", "conda-meta")
# Cargo's target folder has the first as well, and a program may keep its database there.
_IN_OUTPUT = ("CACHEDIR.TAG", "CMakeCache.txt", "meson-info")
_OUTPUT = re.compile(r"[._]?build|dist|dist-newstyle|coverage|_site|\.output|zig-out|storybook-static")
# These names are used for other things too, so they count only beside the file of a tool that makes them.
_OUTPUT_BESIDE = {
    "target": ("Cargo.toml", "pom.xml", "build.sbt", "project.clj", "deps.edn", "dbt_project.yml"),
    "out": ("package.json", "build.gradle*", "foundry.toml"),
    "bin": ("*.??proj", "go.mod"),
    "obj": ("*.??proj", "Makefile"),
    "vendor": ("composer.json", "go.mod", "Gemfile"),
    "deps": ("mix.exs",),
}
_PLACEHOLDERS = (".gitignore", ".gitkeep", ".keep")
_TOOLS_OWN = re.compile(r"(^|/)(\.husky/_|\.yarn/(cache|unplugged)|tmp/cache)$")
_MADE_FILE = re.compile(
    r".+\.(py[cod]|o|a|so|dylib|class|tsbuildinfo|js\.map)|\.DS_Store|Thumbs\.db|\.\w+cache|\.coverage(\..+)?"
    r"|coverage\.(xml|json|out|lcov)|lcov\.info|junit\.xml|\.phpunit\.result\.cache"
    r"|next-env\.d\.ts|\.pnp\..+|install-state\.gz|(npm|yarn|pnpm)-(debug|error)\.log"
)
# A build makes none of these, even if they lie among its output.
_DATA_FILE = re.compile(r"(?i).+\.(db|duckdb|sqlite3?)(-wal)?|\.env(\..+)?")


class Rebuildable:
    """For one look at one checkout. Paths are from its top, with slashes."""

    def __init__(self, top: Path, tracked: list[str]) -> None:
        self._top = top
        # The folders that hold source, whatever they are named.
        self._tracked_folders = {""}
        for folder, _, name in (path.rpartition("/") for path in tracked):
            while folder not in self._tracked_folders and name not in _PLACEHOLDERS:
                self._tracked_folders.add(folder)
                folder = folder.rpartition("/")[0]
        self._kind = functools.cache(self._kind_of)

    def has(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        kind = self._kind(folder)
        if kind == "output":
            return not _DATA_FILE.fullmatch(name)
        return kind == "cache" or bool(_MADE_FILE.fullmatch(name))

    def _kind_of(self, folder: str) -> Kind:
        if folder in self._tracked_folders:
            return "other"
        parent, _, name = folder.rpartition("/")
        if (above := self._kind(parent)) == "cache":
            return above
        if _CACHE.fullmatch(name) or _TOOLS_OWN.search(folder) or self._holds(folder, _IN_A_CACHE):
            return "cache"
        is_made = any(any((self._top / parent).glob(each)) for each in _OUTPUT_BESIDE.get(name, ()))
        is_usual = parent in self._tracked_folders and _OUTPUT.fullmatch(name)
        return "output" if is_made or is_usual or self._holds(folder, _IN_OUTPUT) else above

    def _holds(self, folder: str, names: tuple[str, ...]) -> bool:
        return any(os.path.lexists(self._top / folder / name) for name in names)
