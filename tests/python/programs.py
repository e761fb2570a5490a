"""Runs other programs against the build."""

import subprocess
from pathlib import Path

import feedline as fl

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build/test"


def run(*command, **options):
    words = list(map(str, command))
    return subprocess.run(words, capture_output=True, text=True, timeout=300, **options)


def output(*command, **options):
    result = run(*command, **options)
    assert result.returncode == 0, result.stderr + result.stdout
    return result.stdout


def java(source, *arguments):
    classes = f"{BUILD}/bindings/java/feedline.jar:/usr/share/java/jna.jar"
    libraries = f"-Djna.library.path={fl.compat.library_folder()}"
    quick = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    return output("java", *quick, "-cp", classes, libraries, ROOT / source, *arguments)
