"""Prints each Swift file under a folder, and then "file, defining file, name" by tree-sitter's grammar.

It matches names and knows no types. A use of a type at the top of a file is sure. A use of any other name
that a file declares only may be an edge, and has a fourth column.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import tree_sitter_swift
from tree_sitter import Language, Node, Parser

TYPES: set[str] = {"class_declaration", "protocol_declaration", "typealias_declaration"}
MEMBERS: set[str] = {
    "function_declaration", "protocol_function_declaration", "property_declaration", "protocol_property_declaration",
    "enum_entry", "associatedtype_declaration",
}


def descendants(node: Node) -> Iterator[Node]:
    yield node
    for child in node.children:
        yield from descendants(child)


def text(node: Node) -> str:
    return (node.text or b"").decode()


def main() -> None:
    parser: Parser = Parser(Language(tree_sitter_swift.language()))
    sure: dict[str, set[Path]] = defaultdict(set)
    possible: dict[str, set[Path]] = defaultdict(set)
    declared: dict[Path, set[str]] = defaultdict(set)
    used: dict[Path, set[str]] = {}
    for file in sorted(Path().rglob("*.swift")):
        print(file)
        root: Node = parser.parse(file.read_bytes()).root_node
        nodes: list[Node] = list(descendants(root))
        used[file] = {text(node) for node in nodes if node.type in ("type_identifier", "simple_identifier")}
        for node in nodes:
            kind: Node | None = node.child_by_field_name("declaration_kind")
            if node.type not in TYPES | MEMBERS or kind is not None and text(kind) == "extension":
                continue
            written: list[Node] = node.children_by_field_name("name")
            for name in written if node.type == "enum_entry" else written[:1]:  # a later one is a type
                word: str = text(name).split()[-1]
                declared[file].add(word)
                public: bool = not any(child.type == "modifiers" and "private" in text(child) for child in node.children)
                (sure if node.type in TYPES and node.parent == root and public else possible)[word].add(file)
    for file, names in used.items():
        for word in sorted(names):
            for target in sure[word]:
                print(file, target, word, *(["shadowed"] if word in declared[file] else []), sep="\t")
            for target in possible[word]:
                print(file, target, word, "possible", sep="\t")


main()
