"""Runs each fuzz target for a while, from seeds that are taken out of the tests and the docs."""

import argparse
import hashlib
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "target/fuzz"
MOST_BYTES = 600

LITERAL = re.compile(r'r#"(.*?)"#|\'\'\'(.*?)\'\'\'|("(?:\\.|[^"\\\n])*")', re.S)
WORD = re.compile(rb"[\w.$@#]{2,24}\(?|[^\w\s]{2,3}")
CODE = re.compile(r"```\w*\n(.*?)```|`` (.*?) ``|`([^`\n]+)`", re.S)


def texts(*patterns):
    """The code in each page, and the string literals in each other file."""
    for path in (path for pattern in patterns for path in ROOT.glob(pattern)):
        yield from quoted(path.read_text(), CODE if path.suffix == ".md" else LITERAL)


def quoted(source, pattern):
    for found in pattern.finditer(source):
        text = found[found.lastindex]
        if pattern is LITERAL and found.lastindex == 3:
            try:
                text = json.loads(text)
            except ValueError:
                continue
        yield text


def templates():
    cases = list(texts("crates/workbench/tests/cases/write_http.toml"))
    bodies = {text for case in cases for text in quoted(case, LITERAL) if "{{" in text}
    bodies.add('<a b="{{v}}"><!-- c --><?d?><![CDATA[{{v}}]]>&amp;{{v}}</a>')
    return (f"{syntax}{body}" for body in bodies for syntax in range(8))


def rules():
    sources = texts("docs/drl.md", "crates/workbench/tests/cases/drl.toml", "crates/drl/tests/drl/*.rs")
    return (rule for source in sources for rule in re.findall(r"\brule\b.*?\bend\b", source, re.S))


def files():
    for text in texts("crates/formats/tests/formats/t*.rs", "crates/workbench/tests/cases/read_file.toml"):
        formats = {"<": [3], "[": [1], "{": [1, 2]}.get(text[:1], [0] if "\n" in text else [])
        yield from (f"{chr(format)}\0\3{text}" for format in formats)


# The other targets build their input from random bytes.
SEEDS = {
    "paths": lambda: texts("crates/record/src/path.rs", "crates/record/src/accessor.rs"),
    "formulas": lambda: texts("docs/formulas.md", "docs/functions.md", "crates/formula/tests/formula/*.rs"),
    "templates": templates,
    "drl": rules,
    "chunks": files,
}


def fuzz(target, options):
    corpus = WORK / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    seeds = {text.encode()[:MOST_BYTES] for text in SEEDS.get(target, list)()}
    for seed in seeds:
        (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    words = {word for seed in seeds for word in WORD.findall(seed)} or {b"a"}
    dictionary = corpus.with_suffix(".dict")
    dictionary.write_text("".join('"\\x%s"\n' % word.hex(" ").replace(" ", "\\x") for word in sorted(words)))
    build = ["--dev", "--sanitizer", options.sanitizer, "--target-dir", WORK]
    # A batch may build 2 GB before it is stopped.
    flags = ["-rss_limit_mb=6000", "-timeout=20", f"-max_len={MOST_BYTES}"]
    flags += [f"-max_total_time={options.seconds}", f"-dict={dictionary}", "-print_final_stats=1"]
    return subprocess.run(["cargo", "fuzz", "run", *build, target, corpus, "--", *flags], cwd=ROOT).returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=sorted(path.stem for path in ROOT.glob("fuzz/targets/*.rs")))
    parser.add_argument("--seconds", type=int, default=60, help="for each target")
    parser.add_argument("--sanitizer", default="none", help="`address` needs RUSTUP_TOOLCHAIN=nightly")
    options = parser.parse_args()
    # So that the libraries have the versions that the product has.
    shutil.copy(ROOT / "Cargo.lock", ROOT / "fuzz")
    failed = [target for target in options.targets if not fuzz(target, options)]
    if failed:
        sys.exit(f"These failed: {', '.join(failed)}. Their inputs are in fuzz/artifacts.")


if __name__ == "__main__":
    main()
