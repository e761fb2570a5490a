"""Lets MkDocs build pages that are written to be read in the repository too."""

import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

ROOT = Path(__file__).resolve().parents[1]


def on_files(files: Files, config: Any) -> Files:
    """Adds the files outside docs/ to which pages link."""
    for path in [ROOT / "CHANGELOG.md", *filter(Path.is_file, ROOT.glob("examples/*"))]:
        files.append(File.generated(config, str(path.relative_to(ROOT)), abs_src_path=str(path)))
    return files


def on_page_markdown(markdown: str, **_: Any) -> str:
    """The site has those files beside the pages, and takes only one word after a fence."""
    markdown = re.sub(r"\.\./(?=(examples/[\w.]+|CHANGELOG\.md)\))", "", markdown)
    return re.sub(r"^```diff \w+$", "```diff", markdown.replace("](docs/", "]("), flags=re.M)
