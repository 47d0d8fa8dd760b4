"""Takes `swarmscope.sdk`, and all that it imports, from the project's source."""

from modulefinder import ModuleFinder
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def sdk_files(source: Path) -> set[Path]:
    finder = ModuleFinder([str(source)], excludes=["swarmscope.pipeline"])  # the package only names its `Monitor`
    finder.import_hook("swarmscope.sdk", fromlist=["*"])
    modules = {Path(module.__file__) for module in finder.modules.values() if module.__file__}
    data = {path for module in modules for path in module.parent.glob("*.toml")}
    return modules | data | {source / "swarmscope" / "py.typed"}


class Sources(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        source = root / "src" if (root / "PKG-INFO").exists() else root.parent / "src"  # an sdist has its own copy
        folder = "src" if self.target_name == "sdist" else "swarmscope_sdk"
        for path in sorted(sdk_files(source)):
            build_data["force_include"][str(path)] = f"{folder}/{path.relative_to(source).as_posix()}"
